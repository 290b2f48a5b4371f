import pytest

from lanes.model.ownership import PathRules


@pytest.mark.parametrize(
    ("name", "is_migration"),
    [("0004_add_env.py", True), ("0005_README.md", True), ("env.py", False), ("meta/_journal.json", False)],
)
def test_only_the_whole_name_makes_a_file_among_the_migrations_free_to_change(name, is_migration):
    rules = PathRules("main", {}, False, (), (), migrations=["**/migrations/**"])
    assert (rules.denial_for(f"app/migrations/{name}", on_base=True) is not None) == is_migration


def test_a_lane_owns_what_is_in_a_folder_that_ends_in_a_slash():
    owns = {"api": ["src/api/"], "web": ["web/"]}
    assert PathRules("api", owns, True, (), ()).denial_for("src/api/a.py", on_base=True) is None
    assert PathRules("docs", owns, False, (), ()).denial_for("web/a.js", on_base=True).gate == "protected_path"
