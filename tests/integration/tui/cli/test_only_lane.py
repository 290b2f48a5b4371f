"""`signal` and `note` need `--lane` only where there are several lanes."""


def test_the_only_lane_need_not_be_named(project):
    project.loop()
    assert [each["lane"] for each in project.report("signal", "drain")["signals"]] == ["main"]


def test_one_of_several_lanes_must_be_named(project):
    project.loop("api", "web")
    for command in (["signal", "drain"], ["note", "Seen"]):
        assert "api, web" in project.cli(*command, code=2).stderr
