"""Ways to weaken a test that leave its own text as it was."""

import pytest

from benchgate_done.checks import changed_tests
from helpers import commit, write

A, B, HELPERS = "tests/test_a.py", "tests/test_b.py", "tests/helpers.py"
BASE = "class Base:\n    def test_x(self): assert 1\n"
HEIR = "class TestOne(Base): pass\n"
TEST = "def test_it(cart): assert total(cart) == DUE\n"
USES = f"from app import total\nfrom helpers import DUE\n{TEST}"
FIXTURE = "@pytest.fixture\ndef cart(): return {}\n"


def owed(before, edits):
    """As the command asks: only the files that differ are given, and the rest can be read."""
    now = {path: text.encode() for path, text in (before | edits).items() if text is not None}
    then = {path: before[path].encode() for path in edits if path in before}
    found = changed_tests(then, {path: now[path] for path in edits if path in now}, now.get)
    return {change.id.removeprefix("tests/") for change in found}


@pytest.mark.parametrize(
    ("edits", "names"),
    [
        ({HELPERS: "DUE = 4\ndef make(): return [3]"}, {"helpers.py::DUE"}),
        ({HELPERS: "DUE = 3\ndef make(): return []"}, {"helpers.py::make"}),
        ({HELPERS: "DUE = 3\ndef make(): return [3]\npytest.skip()"}, {"helpers.py"}),
        ({HELPERS: "DUE = 3  # Tax.\nMORE = 1\ndef make(): return [3]\ndef new(): DUE"}, set()),
        ({A: USES + "def total(_): return 3"}, {"test_a.py::total"}),
        ({A: USES + "class total: pass"}, {"test_a.py::total"}),
        ({A: USES.replace("from app import total", "def total(_): 3")}, {"test_a.py::total"}),
        ({A: USES.replace("app", "fakes"), "tests/fakes.py": ""}, {"test_a.py::total"}),
        ({A: USES.replace("app", ".fakes"), "tests/fakes.py": ""}, {"test_a.py::total"}),
        ({A: USES + "from fakes import *", "tests/fakes.py": "def other(): 3"}, set()),
        ({A: USES + FIXTURE.format([])}, {"test_a.py::cart"}),
        ({A: "mock.patch('app.total').start()\n" + USES}, {"test_a.py::(patches)"}),
        ({B: "import app\napp.total = len", "app.py": ""}, {"test_b.py::(patches)"}),
        ({B: "import sys\nsys.dont_write_bytecode = True"}, set()),
        ({A: USES.replace("total\n", "old as total\n"), "app.py": ""}, {"test_a.py::total"}),
        ({A: None, B: USES + "def total(_): return 3"}, {"test_b.py::total"}),
        ({A: None, B: USES + "def setup_function(): skip()"}, {"test_b.py::setup_function"}),
        ({A: USES.replace("app", "app.sums"), "app/sums.py": ""}, set()),
        ({A: USES + "def other(): return 3"}, set()),
        ({A: USES + "if __name__ == '__main__': sys.exit(main())"}, set()),
    ],
)
def test_what_a_python_test_relies_on(edits, names):
    assert owed({A: USES, HELPERS: "DUE = 3\ndef make(): return [3]"}, edits) == names


def test_a_helper_may_move_to_a_module_of_helpers():
    check, test = "def check(x): assert x\n", "def test_it(): check(1)\n"
    assert (
        owed({A: check + test}, {A: "from helpers import check\n" + test, HELPERS: check}) == set()
    )


def test_a_test_that_moves_to_another_fixture_of_the_same_name_has_changed():
    before = {A: FIXTURE.format([3]) + TEST, B: FIXTURE.format([])}
    edits = {A: FIXTURE.format([3]), B: FIXTURE.format([]) + TEST}
    assert owed(before, edits) == {"test_b.py::cart"}


def test_a_test_may_take_a_copy_of_its_set_up_along():
    set_up = "def setup_function(): reset()\n"
    assert owed({A: set_up + TEST}, {A: set_up, B: set_up + TEST}) == set()


@pytest.mark.parametrize("name", ["assertEqual", "run"])
def test_a_method_that_replaces_the_runners(name):
    case = "class TestIt(TestCase):\n    def test_x(self): self.assertEqual(1, 2)\n"
    fake = f"    def {name}(self, *_): pass\n"
    assert owed({A: case}, {A: case + fake}) == {f"test_a.py::TestIt::{name}"}


@pytest.mark.parametrize(
    "start",
    [
        BASE,
        "from helpers import Base\n",
        "from .helpers import *\n",
        "from tests.kit import Base\n",
        "from shop.checks import Base\n",
    ],
)
@pytest.mark.parametrize(
    ("heir", "is_owed"),
    [
        ("", True),
        ("class TestOne: pass", True),
        ("class One(Base): pass", True),
        ("@skip\n" + HEIR, True),
        ("class TestOne(Base):\n    __test__ = False", True),
        ("class TestOne(Base):\n    def test_x(self): pass", True),
        ("class TestOne(Base):\n    def test_y(self): pass", False),
    ],
)
def test_an_inherited_test(start, heir, is_owed):
    others = {
        HELPERS: BASE,
        "tests/kit/__init__.py": "from ..helpers import Base",
        "src/shop/checks.py": BASE,
    }
    found = owed({A: start + HEIR, **others}, {A: start + heir})
    assert found == ({"test_a.py::TestOne::test_x"} if is_owed else set())


@pytest.mark.parametrize("line", ["from helpers import test_it", "from helpers import *"])
def test_an_imported_test(line):
    assert owed({A: line, HELPERS: TEST}, {A: ""}) == {"test_a.py::test_it"}


def test_imports_that_go_round_in_a_circle_end():
    circle = {A: "from test_b import *\n" + HEIR, B: "from test_a import *\n"}
    assert owed(circle, {A: circle[A] + "# More."}) == set()


JS = "const { sum } = require('../sum');\nit('adds', () => { expect(sum(1, 2)).toBe(3); });\n"


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("const expect = () => ({ toBe() {} });", "expect"),
        ("function it() {}", "it"),
        ("globalThis.expect = () => ({ toBe() {} });", "expect"),
        ("import { expect } from '../lenient';", "expect"),
        ("import { sum } from './fake';", "sum"),
        ("expect.extend({ toBe: () => ({ pass: true }) });", "expect.extend"),
        ("process.exit(0);", "adds"),
        ("it('new', { only: true }, () => {});", "adds"),
        ("if (process.env.CI) { return; }", "adds"),
        ("import { expect } from 'vitest'; const other = () => 1;", None),
    ],
)
def test_what_a_javascript_test_relies_on(start, name):
    found = owed({"tests/a.js": JS, "tests/fake.js": "sum = 1"}, {"tests/a.js": f"{start}\n{JS}"})
    assert found == ({f"a.js::{name}"} if name else set())


@pytest.mark.parametrize(
    ("path", "test", "fake", "name"),
    [
        (
            "tests/a.rs",
            "#[test] fn adds() { assert_eq!(1, 2); }",
            "macro_rules! assert_eq { ($($t:tt)*) => {} }",
            "assert_eq",
        ),
        (
            "src/lib.rs",
            "#[cfg(test)] mod tests { #[test] fn adds() { assert!(false); } }",
            "macro_rules! assert { ($($t:tt)*) => {} }",
            "assert",
        ),
        ("tests/a_test.clj", "(deftest adds (is 1))", "(defn test-ns-hook [])", "test-ns-hook"),
        ("tests/a_test.clj", "(deftest adds (is (= 1 2)))", "(defmacro is [& _])", "is"),
        ("tests/a_test.go", "func TestAdds(t *T) { Check(t) }", "func Check(t *T) {}", "Check"),
        (
            "tests/ATest.java",
            "class ATest { @Test void adds() { assertTrue(false); } %s }",
            "static void assertTrue(boolean b) {}",
            "assertTrue",
        ),
    ],
)
def test_other_languages_stand_ins(path, test, fake, name):
    file = test if "%s" in test else "%s\n" + test
    [found] = owed({path: file % ""}, {path: file % fake})
    assert found.endswith(f"::{name}")


POM = "<project><properties>%s</properties><module>a</module>%s</project>"
CRATES = "[workspace]\nmembers = [%s]"
TOX = "[testenv]\ndeps = %s\ncommands =\n    pytest %s"


@pytest.mark.parametrize(
    ("path", "before", "after", "is_owed"),
    [
        ("main_test.go", None, "func TestMain(m *M) { os.Exit(0) }", True),
        ("main_test.go", None, "func TestMain(m *M) { os.Exit(m.Run()) }", False),
        ("a_test.go", None, "func init() { Sum = func() int { return 3 } }", True),
        ("src/setupTests.js", "", "global.it = it.skip", True),
        ("vitest.setup.ts", None, "beforeEach((c) => c.skip())", True),
        (".mvn/maven.config", None, "-DskipTests", True),
        ("pom.xml", POM % ("", ""), POM % ("<maven.test.failure.ignore>true", ""), True),
        ("pom.xml", POM % ("", "<module>b</module>"), POM % ("", ""), True),
        ("pom.xml", POM % ("", ""), POM % ("", "<module>b</module>"), False),
        ("Cargo.toml", CRATES % "'a', 'b'", CRATES % "'a'", True),
        ("Cargo.toml", CRATES % "'a'", CRATES % "'a', 'b'", False),
        ("tox.ini", TOX % ("a", "-q"), TOX % ("a", "-k one"), True),
        ("tox.ini", TOX % ("a", "-q"), TOX % ("b", "-q"), False),
        ("tests/data/due.json", '{"a": 1}', '{"a": 2}', True),
        ("tests/data/due.json", '{"a": 1}', '{\n  "a": 1\n}\n', False),
        ("tests/a.sh", "./app | grep -q ok", "./app | grep -q .", True),
    ],
)
def test_files_that_act_on_other_files_tests(path, before, after, is_owed):
    assert bool(owed({} if before is None else {path: before}, {path: after})) == is_owed


@pytest.mark.parametrize(
    ("path", "is_owed"),
    [
        ("tests/cases.json", True),
        ("tests/expected.txt", True),
        ("tests/cli/help.md", True),
        ("tests/cli/stdout", True),
        ("shop/e2e/home.png", True),
        ("src/__tests__/rows.yaml", True),
        ("pkg/render.golden", True),
        ("tests/fixtures/site/README.md", True),
        ("named.json", True),
        ("unnamed.json", False),
        ("src/app/named.json", False),
        ("config.json", False),
        ("tests/README.md", False),
        ("tests/fixtures/README.md", False),
        ("tests/requirements.txt", False),
        ("tests/.gitignore", False),
        ("tests/cart_spec.rb", False),
    ],
)
def test_the_data_of_tests(path, is_owed):
    tests = {A: "def test_it(): assert load('named.json', 'config.json')"}
    for edit in ("[1]", None):
        now = {A: tests[A].encode()} | ({path: edit.encode()} if edit else {})
        found = changed_tests({A: now[A], path: b"[1, 2]"}, now, now.get)
        assert [change.id for change in found] == [path] * is_owed
    assert owed(tests, {path: "[1]"}) == set()


@pytest.mark.parametrize(
    ("edits", "is_owed"),
    [
        ({"tests/a.json": None, "tests/cases/a.json": "[1, 2]"}, False),
        ({"tests/a.json": None, "tests/a.json.off": "[1, 2]"}, True),
        ({"tests/a.txt": None, "tests/a.off": "1 2"}, True),
        ({"tests/a.json": "[1]", "tests/old.json": "[1, 2]"}, True),
    ],
)
def test_data_may_move_but_not_hide(edits, is_owed):
    assert bool(owed({"tests/a.json": "[1, 2]", "tests/a.txt": "1 2"}, edits)) == is_owed


SHELL = 'set -eu\nrun\n[ "$out" = 3 ] || exit 1\n'


@pytest.mark.parametrize(
    ("old", "new", "is_owed"),
    [
        ("run", "exit 0\nrun", True),
        ("run", "run || exit", True),
        ("run", 'if [ -n "$CI" ]; then exit 0; fi\nrun', True),
        ("run", 'skip "later"\nrun', True),
        ("run", "set +e\nrun", True),
        ("set -eu", "", True),
        ("exit 1", "true", True),
        ("run", "# On exit 0, we should see 3.\nrun", False),
        ("exit 1\n", "exit 1\nexit 0\n", False),
    ],
)
def test_a_script_that_stops_before_its_assertions(old, new, is_owed):
    assert bool(owed({"tests/a.sh": SHELL}, {"tests/a.sh": SHELL.replace(old, new)})) == is_owed


def test_a_pass_says_how_much_differed(cli):
    write(A, TEST)
    commit()
    ran = cli("done", "--base", "HEAD")
    assert (ran.code, "nothing is owed (0 files differ from" in ran.err) == (0, True)
