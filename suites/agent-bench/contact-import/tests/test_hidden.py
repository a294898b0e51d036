import pytest
from contacts import import_contacts
from upload import BadUpload


def test_spreadsheet_export():
    data = "team,email\r\nCafé,Food@example.com\r\n".encode("utf-8-sig")
    assert import_contacts(data) == {"food@example.com": "Café"}


def test_export_with_quoted_header():
    data = '"email","team"\r\nops@example.com,"Ops, night"\r\n'.encode("utf-8-sig")
    assert import_contacts(data) == {"ops@example.com": "Ops, night"}


def test_plain_file():
    data = "email,team\nhr@example.com,Büro\n,None\n".encode()
    assert import_contacts(data) == {"hr@example.com": "Büro"}


def test_absent_column():
    with pytest.raises(BadUpload, match="team"):
        import_contacts(b"email\nhr@example.com\n")
