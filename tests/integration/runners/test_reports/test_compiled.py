"""Reports from the real `go test` and `cargo test`."""

from tests.support.reported_checks import ReportedCheck, tool

GO_TESTS = """\
    package a
    import ("fmt"; "os"; "testing")
    func TestTable(t *testing.T) {
        t.Run("good", func(t *testing.T) { t.Parallel(); t.Log("hidden"); fmt.Print("--- PASS: TestFake (0.00s)") })
        t.Run("bad", func(t *testing.T) { t.Parallel(); t.Error("wrong sum") })
    }
    func TestSkipped(t *testing.T) { t.Skip("later") }
    func TestOwnFlags(t *testing.T) { if os.Getenv("GOFLAGS") != "-tags=own -vet=off" { t.Fail() } }
"""
GO_EXIT = """\
    package c
    import ("os"; "testing")
    func TestMain(m *testing.M) { os.Exit(0) }
    func TestNever(t *testing.T) {}
"""


def test_go(tmp_path):
    files = {
        "go.mod": "module example.test/m\ngo 1.21\n",
        "a/a_test.go": GO_TESTS,
        "b/b_test.go": "//go:build own\npackage b\nvar _ = gone\n",
        "c/c_test.go": GO_EXIT,
        "../.config/go/env": "GOFLAGS=-tags=own -vet=off\n",
    }
    # Compiling Go's standard library takes longer than all these tests, so its cache is kept.
    cache = str(tool("go") / "build-cache")
    check = ReportedCheck(tmp_path, files, [tool("go/bin")], GOCACHE=cache, GOPROXY="off", CGO_ENABLED="0")
    assert check.run("go test $(go list ./...)") == {
        "a/a_test.go::TestOwnFlags": "passed",
        "a/a_test.go::TestSkipped": "skipped",
        "a/a_test.go::TestTable": "failed",
        "a/a_test.go::TestTable/bad": "failed",
        "a/a_test.go::TestTable/good": "passed",
        "b/b_test.go": "failed",
    }
    assert (check.status, check.report.runners, check.new_files) == (1, {"go"}, set())
    assert "wrong sum" in check.tests["a/a_test.go::TestTable/bad"].message
    assert [word for word in ("wrong sum", "hidden", "=== ", "\x16") if word in check.output] == ["wrong sum"]

    for _ in range(2):  # the second result could come from Go's cache
        assert check.run("go test -json -run Own ./a") == {"a/a_test.go::TestOwnFlags": "passed"}
        assert (check.status, '"Test":"TestOwnFlags"' in check.output) == (0, True)


def test_cargo(tmp_path):
    tests = """
        #[test] fn passes() {}
        #[test] fn fails() { panic!("wrong sum") }
        #[test] #[ignore = "later"] fn ignored() {}
        #[test] #[should_panic] fn panics() { panic!() }
        #[test] fn starts_a_runner() {
            let this = std::env::current_exe().unwrap();
            std::process::Command::new(this).arg("passes").status().unwrap();
        }
    """
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["my-crate"]\nresolver = "2"\n',
        "my-crate/Cargo.toml": '[package]\nname = "my-crate"\nversion = "0.1.0"\nedition = "2021"\n',
        "my-crate/src/lib.rs": "/// ```ignore\n/// ```\npub fn add() {}\nmod sums;\n",
        "my-crate/src/sums.rs": tests,
    }
    check = ReportedCheck(tmp_path, files, [tool("rust/bin")], CARGO_NET_OFFLINE="true", RUST_TEST_THREADS="1")
    assert check.run("cargo test --no-fail-fast --color always") == {
        "my-crate/src/lib.rs::add (doc)": "skipped",
        "my-crate/src/lib.rs::sums::fails": "failed",
        "my-crate/src/lib.rs::sums::ignored": "skipped",
        "my-crate/src/lib.rs::sums::panics": "passed",
        "my-crate/src/lib.rs::sums::passes": "passed",
        "my-crate/src/lib.rs::sums::starts_a_runner": "passed",
    }
    failed = check.tests["my-crate/src/lib.rs::sums::fails"]
    assert (check.report.runners, failed.file, failed.name) == ({"cargo"}, "my-crate/src/sums.rs", "fails")
    assert "wrong sum" in failed.message

    check.write({"my-crate/tests/it.rs": "#[test] fn exits() { std::process::exit(0) }"})
    assert check.run("cargo test --test it") == {}
    assert (check.status, check.report.runners) == (0, set())

    check.write({"my-crate/tests/it.rs": "use my_crate::gone;"})
    assert check.run("cargo test --test it") == {"my-crate/tests/it.rs": "failed"}
