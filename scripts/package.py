#!/usr/bin/env python3
"""Packs built binaries into what a release holds, apart from the wheels, which maturin makes.

That is an archive for each platform, an npm package, an MCP bundle and a server.json. The npm
package and the bundle hold every binary that is given, behind scripts/launcher. Nothing is uploaded.
"""

import argparse
import hashlib
import io
import json
import re
import stat
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SERVER_SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
URL_HELP = "The database, such as postgresql://USER:PASSWORD@HOST/DATABASE"

# Node's names for the system and the processor of each target that scripts/launcher knows.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
}

Files = dict[str, bytes]


@dataclass(frozen=True)
class Release:
    repository: str
    version: str
    description: str
    license: str
    keywords: list[str]
    targets: list[str]

    @property
    def home(self) -> str:
        return f"https://github.com/{self.repository}"

    @property
    def registry_name(self) -> str:
        return f"io.github.{self.repository}"

    @property
    def systems(self) -> list[str]:
        return sorted({PLATFORMS[target][0] for target in self.targets})

    def summary(self) -> dict[str, object]:
        """The keys that package.json and the bundle's manifest share."""
        return {
            "name": "pgwright",
            "version": self.version,
            "description": self.description,
            "license": self.license,
            "keywords": self.keywords,
            "homepage": self.home,
            "repository": {"type": "git", "url": f"git+{self.home}.git"},
        }


def read_release(repository: str, targets: list[str]) -> Release:
    shared = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]
    crate = tomllib.loads((ROOT / "server/pgwright/Cargo.toml").read_text())["package"]
    version, description = shared["version"], crate["description"]
    return Release(repository, version, description, shared["license"], shared["keywords"], targets)


def package_json(release: Release) -> dict[str, object]:
    return release.summary() | {
        # The MCP registry takes this as proof that the package is the server's own.
        "mcpName": release.registry_name,
        "bin": {"pgwright": "bin/pgwright"},
        "os": release.systems,
        "cpu": sorted({PLATFORMS[target][1] for target in release.targets}),
    }


def bundle_manifest(release: Release) -> dict[str, object]:
    return release.summary() | {
        "manifest_version": "0.3",
        "author": {"name": "The pgwright authors"},
        "compatibility": {"platforms": release.systems},
        "server": {
            "type": "binary",
            "entry_point": "bin/pgwright",
            "mcp_config": {
                # The launcher may arrive without its mode, so the shell is named.
                "command": "/bin/sh",
                # Without --no-config, a config in the home folder would win over the form.
                "args": ["${__dirname}/bin/pgwright", "serve", "--no-config"],
                # Other users of the machine can read arguments, and not variables.
                "env": {"DATABASE_URL": "${user_config.database_url}"},
            },
        },
        "tools_generated": True,
        "prompts_generated": True,
        "user_config": {
            "database_url": {
                "type": "string",
                "title": "Database URL",
                "description": URL_HELP,
                "sensitive": True,
                "required": True,
            }
        },
    }


def server_json(release: Release, bundle: Path) -> dict[str, object]:
    stdio = {"version": release.version, "transport": {"type": "stdio"}}
    named = stdio | {
        "identifier": "pgwright",
        "packageArguments": [
            {"type": "positional", "value": word} for word in ("serve", "--no-config")
        ],
        "environmentVariables": [
            {"name": "DATABASE_URL", "description": URL_HELP, "isRequired": True, "isSecret": True}
        ],
    }
    download = {
        "identifier": f"{release.home}/releases/download/v{release.version}/{bundle.name}",
        "fileSha256": hashlib.sha256(bundle.read_bytes()).hexdigest(),
    }
    return {
        "$schema": SERVER_SCHEMA,
        "name": release.registry_name,
        "title": "pgwright",
        "description": release.description,
        "version": release.version,
        "repository": {"url": release.home, "source": "github"},
        "packages": [
            {"registryType": "npm", "runtimeHint": "npx", **named},
            {"registryType": "pypi", "runtimeHint": "uvx", **named},
            {"registryType": "mcpb", **download, **stdio},
        ],
    }


def encoded(document: dict[str, object]) -> bytes:
    return (json.dumps(document, indent=2) + "\n").encode()


def mode(name: str) -> int:
    return 0o755 if Path(name).name == "pgwright" else 0o644


def write_tar(path: Path, folder: str, files: Files, level: int) -> None:
    with tarfile.open(path, "w:gz", compresslevel=level) as archive:
        for name, contents in files.items():
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size, entry.mode = len(contents), mode(name)
            entry.mtime = int((ROOT / "Cargo.toml").stat().st_mtime)
            archive.addfile(entry, io.BytesIO(contents))


def write_zip(path: Path, files: Files, level: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | mode(name)) << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED, level)


def pack(release: Release, binaries: Files, out: Path, level: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    texts = {name: (ROOT / name).read_bytes() for name in ("LICENSE", "README.md")}
    files = texts | {"bin/pgwright": (ROOT / "scripts/launcher").read_bytes()}
    for target, binary in binaries.items():
        archive = out / f"pgwright-v{release.version}-{target}.tar.gz"
        write_tar(archive, "pgwright", texts | {"pgwright": binary}, level)
        files[f"bin/{target}/pgwright"] = binary

    npm, bundle = (out / f"pgwright-{release.version}.{kind}" for kind in ("tgz", "mcpb"))
    write_tar(npm, "package", {"package.json": encoded(package_json(release))} | files, level)
    write_zip(bundle, {"manifest.json": encoded(bundle_manifest(release))} | files, level)
    (out / "server.json").write_bytes(encoded(server_json(release, bundle)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", metavar="TARGET=BINARY")
    parser.add_argument("--repository", required=True, metavar="OWNER/NAME", help="on GitHub")
    parser.add_argument("--out", required=True, type=Path, metavar="FOLDER")
    parser.add_argument("--compression", type=int, choices=range(10), default=9)
    arguments = parser.parse_args()
    if not re.fullmatch(r"[A-Za-z0-9-]+/[A-Za-z0-9._-]+", arguments.repository):
        parser.error("--repository must be OWNER/NAME")

    binaries: Files = {}
    for given in arguments.binaries:
        target, _, path = given.partition("=")
        if target not in PLATFORMS or target in binaries:
            parser.error(f"{given}: name each of these at most once: {', '.join(PLATFORMS)}")
        if not Path(path).is_file():
            parser.error(f"{given}: there is no such file")
        binaries[target] = Path(path).read_bytes()
    release = read_release(arguments.repository, list(binaries))
    pack(release, binaries, arguments.out, arguments.compression)


if __name__ == "__main__":
    main()
