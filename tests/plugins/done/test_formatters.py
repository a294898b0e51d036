"""What prettier, rustfmt and black rewrite inside a test, beside an edit that looks like it."""

import pytest

from benchgate_done.checks import changed_tests

TESTS = {
    "tsx": "it('works', () => { %s })",
    "rs": "#[test] fn works() { %s }",
    "py": "def test_it(): %s",
}


@pytest.mark.parametrize(
    ("suffix", "before", "formatted", "edited"),
    [
        ("tsx", "f({'a':1})", "f({ a: 1 });", "f({ [a]: 1 })"),
        ("tsx", "f(<p>a b <i/></p>)", 'f(<p>\n a\n b{" "}\n<i /></p>)', "f(<p>ab <i/></p>)"),
        ("tsx", "let a: B | C | D", "let a:\n| B\n| C\n| D;", "let a: B | C"),
        ("tsx", "f(new A);;", "f(new A());", "f(new A(1))"),
        ("tsx", "f(a && (b && c))", "f(a && b && c)", "f(a && (b || c))"),
        ("tsx", "f(/a/mg)", "f(/a/gm)", "f(/a/g)"),
        (
            "tsx",
            "f(0XFF, 1.50, .5, 1E5, 5.)",
            "f(0xff, 1.5, 0.5, 1e5, 5)",
            "f(0xff, 1.5, 5, 1e5, 5)",
        ),
        ("tsx", "t.each`a|b\n${1}|2`", "t.each`\n a    | b\n ${1} | 2\n`", "t.each`a|b`"),
        ("tsx", "f(`a ${g('b')}`)", 'f(`a ${g("b")}`)', "f(`a${g('b')}`)"),
        ("tsx", "f(`a b`)", "f( `a b` )", "f(`ab`)"),
        ("tsx", "f(g(a), b)", "f(g(a,), b)", "f(g(a, b))"),
        ("rs", "x.map(|x|{x+1});", "x.map(|x| x + 1);", "x.map(|x| x) + 1;"),
        ("rs", "assert!(f(|x|{x}));", "assert!(f(|x| x));", "assert!(f(|x| !x));"),
        (
            "rs",
            "match v{1=>{g()},_=>{return}}",
            "match v {1 => g(), _ => return,}",
            "match v{_=>g()}",
        ),
        ("rs", "if x {continue} f();", "if x { continue; } f();", "if x { continue; f(); }"),
        ("rs", "use q::{z,a};", "use q::{a, z};", "use q::{a};"),
        ("py", "assert u'a'", 'assert "a"', "assert b'a'"),
    ],
)
def test_a_formatter_changes_nothing(suffix, before, formatted, edited):
    def changes(after):
        then, now = (
            {f"tests/test_a.{suffix}": (TESTS[suffix] % body).encode()} for body in (before, after)
        )
        return [change.id.rpartition("::")[2] for change in changed_tests(then, now, now.get)]

    assert changes(formatted) == []
    assert changes(edited) in (["works"], ["test_it"])
