"""Says where tools keep their logins and their caches.

A location is written as in a shell: `~/.ssh`, or `${CARGO_HOME:-~/.cargo}/registry`.
"""

import re

_CONFIG, _CACHE, _DATA = (
    "${XDG_CONFIG_HOME:-~/.config}",
    "${XDG_CACHE_HOME:-~/.cache}",
    "${XDG_DATA_HOME:-~/.local/share}",
)
_CARGO, _GO = "${CARGO_HOME:-~/.cargo}", "${GOPATH:-~/go}"

AWS_STORES = ("~/.aws", "${AWS_SHARED_CREDENTIALS_FILE}", "${AWS_WEB_IDENTITY_TOKEN_FILE}")
GOOGLE_STORES = (f"${{CLOUDSDK_CONFIG:-{_CONFIG}/gcloud}}", "${GOOGLE_APPLICATION_CREDENTIALS}")
AZURE_STORES = ("${AZURE_CONFIG_DIR:-~/.azure}",)

# These tools fail on a store that they may not read, although they do without one. The variable sends them elsewhere.
OPTIONAL_STORES = {"NETRC": "${NETRC:-~/.netrc}", "HF_TOKEN_PATH": f"${{HF_HOME:-{_CACHE}/huggingface}}/token"}

NPM_SETTINGS = "${npm_config_userconfig:-${NPM_CONFIG_USERCONFIG:-~/.npmrc}}"
PIP_SETTINGS = ("~/.pip/pip.conf", f"{_CONFIG}/pip/pip.conf")  # the second overrides the first

_YARN, _PNPM, _BUN = r"yarn|yarn\.lock|\.yarnrc(?:\.yml)?", r"pnpm|pnpm-\w+\.yaml", r"bunx?|bun\.lockb?|bunfig\.toml"
_JVM = r"mvnw?|gradlew?|pom\.xml|\w+\.gradle(?:\.kts)?|build\.sbt|deps\.edn|project\.clj"

# A tool that cannot read its settings fails, or silently uses the public registry. Only npm and pip work with a copy.
# So a file with a credential is hidden unless the repository uses another tool that reads it. Each pattern matches
# the names of those tools and of their project files.
PACKAGE_SETTINGS: dict[str, str | None] = {
    NPM_SETTINGS: rf"{_YARN}|{_PNPM}|{_BUN}|deno|deno\.(?:lock|jsonc?)",
    **dict.fromkeys((*PIP_SETTINGS, "${PIP_CONFIG_FILE}")),
    **dict.fromkeys(("~/.yarnrc", "~/.yarnrc.yml"), _YARN),
    f"{_CONFIG}/pnpm/rc": _PNPM,
    "~/.bunfig.toml": _BUN,
    f"{_CONFIG}/pdm/config.toml": r"pdm|pdm\.(?:lock|toml)|\.pdm-python",
    f"{_CARGO}/config.toml": r"cargo|Cargo\.toml",
    "${BUNDLE_USER_CONFIG:-~/.bundle/config}": r"bundle|Gemfile|gems\.rb",
    **dict.fromkeys(("~/.m2/settings.xml", "${GRADLE_USER_HOME:-~/.gradle}/gradle.properties"), _JVM),
    "~/.nuget/NuGet/NuGet.Config": r"dotnet|nuget|.+\.(?:cs|fs|vb)proj",
}
# These are never hidden. uv, gem and conda install without a project file, so any repository may use them.
READABLE_SETTINGS = (f"{_CONFIG}/uv/uv.toml", "~/.gemrc", "${CONDARC:-~/.condarc}")

# These are hidden if they hold a credential, and so are the files that they read.
GIT_SETTINGS = ("${GIT_CONFIG_GLOBAL:-~/.gitconfig}", f"{_CONFIG}/git/config")
SHELL_FILES = (
    *("~/.profile", "~/.bash_profile", "~/.bash_login", "~/.bashrc", "~/.cshrc", "~/.tcshrc", "~/.env", "~/.envrc"),
    *(f"${{ZDOTDIR:-~}}/{name}" for name in (".zshenv", ".zprofile", ".zshrc", ".zlogin")),
    *(f"{_CONFIG}/fish/config.fish", f"{_CONFIG}/fish/fish_variables"),
)
SHELL_FOLDERS = (  # a shell reads every file in these
    *("~/.bashrc.d", "~/.profile.d", "${ZDOTDIR:-~}/.zshrc.d", "${ZSH_CUSTOM:-~/.oh-my-zsh/custom}"),
    f"{_CONFIG}/fish/conf.d",
)

CREDENTIAL_STORES = (
    # Keys, passwords and browsers' logins
    *("~/.ssh", "${GNUPGHOME:-~/.gnupg}", "${PASSWORD_STORE_DIR:-~/.password-store}", f"{_DATA}/keyrings"),
    *(f"{_DATA}/kwalletd", f"{_CONFIG}/op", f"{_CONFIG}/Bitwarden CLI", f"{_CONFIG}/sops", "~/.vault-token"),
    *("~/.mozilla", f"{_CONFIG}/google-chrome", f"{_CONFIG}/chromium", f"{_CONFIG}/BraveSoftware"),
    # Clouds
    *AWS_STORES,
    *GOOGLE_STORES,
    *AZURE_STORES,
    *("~/.boto", "~/.s3cfg", "~/.oci", "~/.fly/config.yml", "~/.databrickscfg", "~/.cloudflared"),
    *(f"{_CONFIG}/{name}" for name in ("doctl", "hcloud", "rclone", "netlify", "stripe", ".wrangler/config")),
    *(
        f"{_DATA}/com.vercel.cli",
        "~/.terraformrc",
        "~/.terraform.d/credentials.tfrc.json",
        "~/.pulumi/credentials.json",
    ),
    # Clusters, containers and databases
    *("~/.kube", "${KUBECONFIG}", "${DOCKER_CONFIG:-~/.docker}/config.json", "${REGISTRY_AUTH_FILE}"),
    *(f"{_CONFIG}/containers/auth.json", "${XDG_RUNTIME_DIR}/containers/auth.json", f"{_CONFIG}/helm/registry"),
    *("${PGPASSFILE:-~/.pgpass}", "~/.mylogin.cnf"),
    # Forges and git
    *(f"${{GH_CONFIG_DIR:-{_CONFIG}/gh}}", f"${{GLAB_CONFIG_DIR:-{_CONFIG}/glab-cli}}", f"{_CONFIG}/hub"),
    *(f"{_CONFIG}/tea", f"{_CONFIG}/github-copilot", "~/.git-credentials", f"{_CONFIG}/git/credentials", "~/.gcm"),
    # Publishing
    *("~/.pypirc", f"{_CARGO}/credentials.toml", f"{_CARGO}/credentials", "~/.gem/credentials"),
    *(f"{_DATA}/gem/credentials", f"{_CONFIG}/pypoetry/auth.toml", f"{_DATA}/uv/credentials"),
    *(f"{_CONFIG}/composer/auth.json", "~/.composer/auth.json", "~/.m2/settings-security.xml"),
    f"${{HF_HOME:-{_CACHE}/huggingface}}/stored_tokens",
    # What was typed at a prompt
    *("${HISTFILE:-~/.bash_history}", "${ZDOTDIR:-~}/.zsh_history", "~/.histfile", f"{_DATA}/fish/fish_history"),
    *(f"{_DATA}/atuin", "~/.python_history", "~/.node_repl_history", "~/.psql_history", "~/.mysql_history"),
    *OPTIONAL_STORES.values(),
)

# Each group is made, if it is missing, where its program is installed. None is a folder of programs, such as
# ~/.cargo/bin, or holds a tool's settings.
USER_CACHE = _CACHE
CACHES = {
    "python3": (
        *(f"${{PIP_CACHE_DIR:-{_CACHE}/pip}}", f"${{UV_CACHE_DIR:-{_CACHE}/uv}}"),
        *(f"${{UV_PYTHON_INSTALL_DIR:-{_DATA}/uv/python}}", "${PYTHONPYCACHEPREFIX}"),
    ),
    "poetry": (f"${{POETRY_CACHE_DIR:-{_CACHE}/pypoetry}}", f"{_DATA}/virtualenv"),
    "pdm": (f"${{PDM_CACHE_DIR:-{_CACHE}/pdm}}", "${XDG_STATE_HOME:-~/.local/state}/pdm"),
    "hatch": (f"${{HATCH_DATA_DIR:-{_DATA}/hatch}}", f"{_DATA}/virtualenv"),
    "pipenv": (f"${{WORKON_HOME:-{_DATA}/virtualenvs}}", f"{_DATA}/virtualenv"),
    "pre-commit": (f"${{PRE_COMMIT_HOME:-{_CACHE}/pre-commit}}", f"{_DATA}/virtualenv"),
    "conda": ("${CONDA_PKGS_DIRS:-~/.conda/pkgs}",),
    "node": (
        *("${npm_config_cache:-${NPM_CONFIG_CACHE:-~/.npm}}", f"${{COREPACK_HOME:-{_CACHE}/node/corepack}}"),
        *(f"${{PNPM_HOME:-{_DATA}/pnpm}}/store", f"${{PNPM_HOME:-{_DATA}/pnpm}}/.tools", "${npm_config_store_dir}"),
        *(f"{_CACHE}/pnpm", f"${{YARN_CACHE_FOLDER:-{_CACHE}/yarn}}", "${YARN_GLOBAL_FOLDER:-~/.yarn/berry}"),
        *("${XDG_DATA_HOME}/yarn/berry", f"{_CACHE}/node-gyp", "${PLAYWRIGHT_BROWSERS_PATH}"),
    ),
    "bun": ("${BUN_INSTALL_CACHE_DIR:-${BUN_INSTALL:-~/.bun}/install/cache}",),
    "deno": (f"${{DENO_DIR:-{_CACHE}/deno}}",),
    "cargo": (f"{_CARGO}/registry", f"{_CARGO}/git", "${CARGO_TARGET_DIR}", "${SCCACHE_DIR}"),
    "rustup": tuple(
        f"${{RUSTUP_HOME:-~/.rustup}}/{name}" for name in ("toolchains", "downloads", "tmp", "update-hashes")
    ),
    "go": (f"${{GOMODCACHE:-{_GO}/pkg/mod}}", f"{_GO}/pkg/sumdb", f"${{GOCACHE:-{_CACHE}/go-build}}", "${GOTMPDIR}"),
    "java": (
        *("~/.m2/repository", "~/.m2/wrapper", "~/.ivy2/cache"),
        *(
            f"${{GRADLE_USER_HOME:-~/.gradle}}/{name}"
            for name in ("caches", "wrapper", "daemon", "native", "jdks", "notifications", "workers", ".tmp")
        ),
    ),
    "dotnet": ("${NUGET_PACKAGES:-~/.nuget/packages}", f"{_DATA}/NuGet"),
    "bundle": ("${BUNDLE_USER_CACHE:-~/.bundle/cache}", "${GEM_SPEC_CACHE:-~/.gem/specs}"),
    "composer": (f"${{COMPOSER_CACHE_DIR:-{_CACHE}/composer}}",),
    "mix": ("${HEX_HOME:-~/.hex}/packages",),
    "dart": ("${PUB_CACHE:-~/.pub-cache}/hosted", "${PUB_CACHE:-~/.pub-cache}/git"),
    "ccache": (f"${{CCACHE_DIR:-{_CACHE}/ccache}}",),
}
# The few files that a program must write in a folder that is otherwise read-only. uvx does not start without them.
_UV_TOOLS = f"${{UV_TOOL_DIR:-{_DATA}/uv/tools}}"
LOCK_FILES = {
    "cargo": (f"{_CARGO}/.package-cache", f"{_CARGO}/.package-cache-mutate"),
    "uv": (f"{_UV_TOOLS}/.lock", f"{_UV_TOOLS}/.gitignore"),
}

# Not the whole of /dev, where root could write to a disk.
DEVICES = re.compile(r"null|zero|full|u?random|tty|ptmx|pts|mqueue|fuse|kvm|dri|kfd|dxg|accel|nvidia.*")
