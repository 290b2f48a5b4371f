GATE = "delete_or_destructive_write"


def test_deleting_many_files_is_held_but_moving_them_is_not(bench):
    files = {f"src/{number}.py": f"value = {number}\n" for number in range(4)}
    moved = {f"lib/{name}": text for name, text in files.items()}
    bench.base(files, max_deleted_files=3)
    four, three, renamed = bench.each(dict.fromkeys(files), dict.fromkeys([*files][:3]), dict.fromkeys(files) | moved)
    assert four[GATE].startswith("deletes 4 files (limit 3)")
    assert not three
    assert not renamed
    scratch = {f"tmp/{number}": f"{number}" for number in range(4)}
    assert not bench.held(scratch, dict.fromkeys(scratch), dict.fromkeys(files), moved)


def test_emptying_a_sizeable_file_is_held(bench):
    bench.base({"big.py": "pass\n" * 400, "small.py": "pass\n"})
    assert bench.tripped([("big.py", "\n"), ("small.py", ""), ("big.py", "pass\n")]) == {("big.py", "\n"): [GATE]}


def test_destructive_sql_is_held(bench):
    cases = [
        ("db/migrations/2.sql", "-- +goose Up\ndrop table users;\n-- +goose Down\nSELECT 1;"),
        ("a.sql", "BEGIN; TRUNCATE orders;"),
        ("a.sql", "DELETE FROM orders\n-- WHERE id = 1\n;"),
        ("a.py", 'db.execute("DELETE FROM orders")'),
        ("a.py", 'db.execute("""\n    DROP DATABASE shop\n""")'),
        ("alembic/versions/a.py", 'def upgrade():\n    op.drop_table("users")\n'),
    ]
    assert bench.tripped(cases) == {case: [GATE] for case in cases}


def test_look_alikes_pass(bench):
    bench.base({"old.sql": "DROP TABLE a;\n"})
    assert not bench.held(
        {
            "old.sql": "DROP TABLE a;\nSELECT 1;\n",
            "a.sql": "DELETE FROM orders\n  WHERE id = 1;\n-- DROP TABLE a;\nCREATE TEMP TABLE t (a);\nDROP TABLE t;",
            "b.sql": "GRANT TRUNCATE ON a TO b;\nALTER TABLE a ADD FOREIGN KEY (b) REFERENCES c ON DELETE CASCADE;",
            "db/migrations/2.sql": "-- migrate:up\nCREATE TABLE a (b);\n-- migrate:down\nDROP TABLE b;",
            "db/migrations/3/down.sql": "DROP TABLE a;",
            "db/migrations/4.js": "exports.up = k => k.raw('SELECT 1')\nexports.down = k => k.schema.dropTable('a')",
            "alembic/versions/a.py": 'def upgrade():\n    pass\ndef downgrade() -> None:\n    op.drop_table("a")\n',
            "a.py": '"""Truncate long names."""\nrun("DELETE FROM a "\n    "WHERE b")\nrun("DELETE FROM a WHERE b")',
            "b.py": 'label = "Delete from cart"\ncss = "truncate text-sm"\n',
            "c.py": 'line.startswith("DELETE FROM ")',
            "tests/test_a.py": 'db.execute("DROP TABLE a")',
            "docs/a.md": "DROP TABLE a;",
        }
    )
