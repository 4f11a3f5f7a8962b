import socket
import sys

from tests.support.cli import saidonce


def test_keys_are_created_listed_and_revoked(database_url, monkeypatch):
    monkeypatch.setenv("SAIDONCE_DATABASE_URL", database_url)
    first = saidonce("keys", "create", "acme", "--json").json
    second = saidonce("keys", "create", "acme").out.strip()
    assert first["key"][:4] == second[:4] == "mbt_"
    saidonce("keys", "revoke", first["id"])
    listed = saidonce("keys", "list").out
    assert (listed.count("revoked"), listed.count("active"), "mbt_" in listed) == (1, 1, False)
    saidonce("keys", "revoke", second)
    assert all(key["revoked"] for key in saidonce("keys", "list", "--json").json["keys"])
    assert "keys list" in saidonce("keys", "revoke", "nope", status=1).err
    monkeypatch.delenv("SAIDONCE_DATABASE_URL")
    assert saidonce("keys", "list", "--json").json == {"keys": []}


def test_no_tenant_has_the_local_users_empty_name():
    assert "tenant's name" in saidonce("keys", "create", "", status=2).err


def test_serve_names_what_stops_it(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in saidonce("serve", "--port", taken.getsockname()[1], status=1).err
    assert "--host is empty" in saidonce("serve", "--host", "", status=2).err
    assert "in a file" in saidonce("serve", "--database", "sqlite://", status=1).err
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "pip install '.[server]'" in saidonce("serve", status=1).err


def test_postgresql_without_its_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    refusal = saidonce("keys", "list", "--database", "postgresql://127.0.0.1/none", status=1)
    assert "pip install '.[server]'" in refusal.err
