import pytest

from runners.forges.address import RepoAddress, parse_address


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://github.com/acme/shop", "https://github.com"),
        ("https://me:a-secret@GitHub.com:443/acme/shop.git/", "https://github.com"),
        ("https://www.github.com/acme/shop.git", "https://github.com"),
        ("git@github.com:acme/shop.git", "https://github.com"),
        ("github.com:/acme/shop", "https://github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "https://github.com"),
        ("git+ssh://git@git.example.com:2222/acme/shop.git", "https://git.example.com"),
        ("ssh://git@[::1]:2222/acme/shop.git", "https://[::1]"),
        ("http://localhost:8080/tools/gitea/acme/shop.git", "http://localhost:8080/tools/gitea"),
        ("https://github.com@git.example.com/acme/shop.git", "https://git.example.com"),
    ],
)
def test_a_remote_gives_its_site_without_the_login(url, site):
    assert parse_address(url) == RepoAddress(site, "acme", "shop")


@pytest.mark.parametrize(
    "url",
    [
        "",
        "/srv/acme/shop.git",
        "../acme/sh:op",
        "C:/acme/shop",
        "file:///srv/acme/shop.git",
        "git@example.com:shop.git",
        "https://example.com/acme/.git",
        "https://[broken/acme/shop",
    ],
)
def test_other_remotes_have_no_address(url):
    assert parse_address(url) is None


def test_odd_names_stay_one_part_of_a_path():
    assert RepoAddress("https://example.com", "{owner}", "a?b").api_path == "repos/%7Bowner%7D/a%3Fb"
