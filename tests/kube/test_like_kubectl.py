"""For each kubeconfig, tftui and the real kubectl reach the same server as the same user, or both refuse."""

import os
import subprocess
from contextlib import ExitStack, suppress

import pytest
import trustme

from tests.support.tools import require_tool
from tests.support.witness import (
    EXEC_V1,
    Proxy,
    Witness,
    ask,
    encoded,
    exec_credential,
    kubeconfig,
    shell_plugin,
    write,
)
from tftui.kube.errors import KubeError

TOKEN = {"token": "inline"}
BETA = f"{EXEC_V1}beta1"


class Scene:
    """Each case writes its files, sets KUBECONFIG, and returns the flags."""

    def __init__(self, servers, authority, folder, monkeypatch):
        self.servers, self.folder, self.monkeypatch = servers, folder, monkeypatch
        self.ca = {"certificate-authority-data": encoded(authority.cert_pem)}
        client = authority.issue_cert("oncall.example")
        blobs = {
            "ca.crt": authority.cert_pem,
            "c.crt": client.cert_chain_pems[0],
            "c.key": client.private_key_pem,
        }
        self.pem = {name: blob.bytes().decode() for name, blob in blobs.items()}
        self.certificate = {
            "client-certificate-data": encoded(blobs["c.crt"]),
            "client-key-data": encoded(blobs["c.key"]),
        }
        for name, text in (self.pem | {"token": "from-file\n"}).items():
            write(folder / "0" / name, text)
        write(folder / "0/bin/login", f"#!/bin/sh\necho '{exec_credential(token='relative')}'").chmod(0o700)

    def config(self, user=TOKEN, server="a", name="main", trust=None, **cluster):
        cluster = {key.replace("_", "-"): value for key, value in cluster.items()}
        cluster = {"server": cluster.pop("url", self.servers[server].url)} | cluster
        return kubeconfig(cluster | (self.ca if trust is None else trust), user, name)

    def files(self, *contents, **flags):
        """None stands for a file that does not exist."""
        paths = [self.folder / str(number) / "config" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            if content is not None:
                write(path, content)
        self.monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, paths)))
        return flags

    def one(self, user=TOKEN, **cluster):
        return self.files(self.config(user, **cluster))

    def other(self, name="other"):
        return self.config({"token": "other"}, "b", name)

    def at_home(self):
        write(self.folder / "home/.kube/config", self.config())
        self.monkeypatch.setenv("HOME", str(self.folder / "home"))
        self.monkeypatch.setenv("KUBECONFIG", "")
        return {}

    def proxied(self, scheme):
        address = self.servers["proxy"].url.replace("http", scheme)
        return self.one(server="named", tls_server_name="api.example", proxy_url=address)


def prints(**status):
    return shell_plugin(f"printf %s '{exec_credential(**status)}'")


def without(config, *keys):
    return {key: value for key, value in config.items() if key not in keys}


REACHING = {
    "token": lambda s: s.one(),
    "home folder": lambda s: s.at_home(),
    "token file beside the kubeconfig": lambda s: s.one({"tokenFile": "token"}),
    "token and token file": lambda s: s.one({"tokenFile": "token", **TOKEN}),
    "password": lambda s: s.one({"username": "oncall", "password": "pass:wörd"}),
    "inline certificate": lambda s: s.one(s.certificate),
    "certificate files": lambda s: s.one({"client-certificate": "c.crt", "client-key": "../0/c.key"}),
    "certificate and token": lambda s: s.one(s.certificate | TOKEN),
    "authority file": lambda s: s.one(trust={"certificate-authority": "ca.crt"}),
    "insecure": lambda s: s.one(server="named", trust={"insecure-skip-tls-verify": True}),
    "server name": lambda s: s.one(server="named", tls_server_name="api.example"),
    "HTTP proxy": lambda s: s.proxied("http"),
    "SOCKS proxy": lambda s: s.proxied("socks5"),
    "path prefix": lambda s: s.one(url=s.servers["a"].url + "/k8s/clusters/c-1/"),
    "plain HTTP carries no token": lambda s: s.one(server="plain", trust={}),
    "no scheme": lambda s: s.one(url=s.servers["plain"].url.removeprefix("http://"), trust={}),
    "first current context wins": lambda s: s.files(s.config(), s.other()),
    "first definition wins": lambda s: s.files(s.other("main"), s.config()),
    "blank current context": lambda s: s.files(s.config() | {"current-context": ""}, s.other()),
    "missing and empty files": lambda s: s.files(None, "", "# nothing\n", s.config()),
    "user in another file": lambda s: s.files(
        without(s.config({"tokenFile": "token"}), "clusters", "contexts"), s.config()
    ),
    "nulls, dates and unknown keys": lambda s: s.files(
        "users:\n- name: main\n  user: {token: 2026-01-01, exec: null, new: 1}\nclusters: null\n", s.config()
    ),
    "anchors": lambda s: s.files("x: &u {token: merged}\nusers: [{name: main, user: {<<: *u}}]", s.config()),
    "context flag": lambda s: s.files(s.config(), s.other(), context="other"),
    "kubeconfig flag": lambda s: s.files(s.config(), kubeconfig=str(write(s.folder / "own", s.other()))),
    "impersonation": lambda s: s.one(
        TOKEN | {"as": "ré", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"a/b": ["1", "2"]}}
    ),
    "as flags": lambda s: s.files(s.config(), as_user="viewer", as_groups=("x", "y")),
    "as flag over the file": lambda s: s.files(
        s.config(TOKEN | {"as": "a", "as-groups": ["g"]}), as_user="b"
    ),
    "group flag over the file": lambda s: s.files(
        s.config(TOKEN | {"as": "a", "as-groups": ["g"]}), as_groups=("h",)
    ),
    "plugin": lambda s: s.one(prints(token="from-plugin")),
    "plugin beside the kubeconfig": lambda s: s.one(shell_plugin("", command="bin/login")),
    "plugin with a variable": lambda s: s.one(
        shell_plugin('printf %s "$OUT"', env=[{"name": "OUT", "value": exec_credential(token="env")}])
    ),
    "beta plugin needs no mode": lambda s: s.one(
        shell_plugin(f"echo '{exec_credential(BETA, token='beta')}'", "", apiVersion=BETA)
    ),
    "plugin certificate and token": lambda s: s.one(
        prints(token="both", clientCertificateData=s.pem["c.crt"], clientKeyData=s.pem["c.key"])
    ),
    "token before plugin": lambda s: s.one(prints(token="from-plugin") | TOKEN),
    "certificate before plugin": lambda s: s.one(prints(token="from-plugin") | s.certificate),
}

REFUSED = {
    "unknown context": lambda s: s.files(s.config(), context="nope"),
    "missing explicit file": lambda s: s.files(s.config(), kubeconfig=str(s.folder / "nope")),
    "a broken later file": lambda s: s.files(s.config(), "users: [}"),
    "a name twice": lambda s: s.files(s.config() | {"users": s.config()["users"] * 2}),
    "a number for a token": lambda s: s.one({"token": 12345}),
    "no credentials": lambda s: s.one({}),
    "missing user": lambda s: s.files(without(s.config(), "users")),
    "missing token file": lambda s: s.one({"tokenFile": "nope"}),
    "token with a line break": lambda s: s.one({"token": "a\nb"}),
    "token and password": lambda s: s.one(TOKEN | {"username": "a", "password": "b"}),
    "certificate without key": lambda s: s.one({"client-certificate": "c.crt"}),
    "certificate twice": lambda s: s.one(s.certificate | {"client-certificate": "c.crt"}),
    "authority twice": lambda s: s.one(certificate_authority="ca.crt"),
    "authority and insecure": lambda s: s.one(insecure_skip_tls_verify=True),
    "no authority": lambda s: s.one(trust={}),
    "another authority": lambda s: s.one(
        trust={"certificate-authority-data": encoded(trustme.CA().cert_pem)}
    ),
    "another server name": lambda s: s.one(server="named"),
    "group without user": lambda s: s.files(s.config(), as_groups=("x",)),
    "failing plugin": lambda s: s.one(shell_plugin("exit 1")),
    "missing plugin": lambda s: s.one(shell_plugin("", command="./nope")),
    "plugin without a token": lambda s: s.one(prints()),
    "plugin of another version": lambda s: s.one(prints(version=BETA, token="x")),
    "plugin without a mode": lambda s: s.one({"exec": prints(token="x")["exec"] | {"interactiveMode": ""}}),
    "plugin that needs a terminal": lambda s: s.one(
        shell_plugin(f"echo '{exec_credential(token='x')}'", "Always")
    ),
    "retired provider": lambda s: s.one({"auth-provider": {"name": "gcp"}}),
}


@pytest.fixture(scope="module")
def servers(authority):
    with ExitStack() as stack:
        made = {"a": Witness(authority), "b": Witness(authority), "plain": Witness(), "fallback": Witness()}
        made["named"] = Witness(authority, "api.example")
        made["proxy"] = Proxy(made["named"].server_port)
        yield {name: stack.enter_context(server) for name, server in made.items()}


def take_calls(servers):
    last = {name: server.calls[-1] for name, server in servers.items() if server.calls}
    for server in servers.values():
        server.calls.clear()
    return last


@pytest.mark.parametrize("case", [*REACHING, *REFUSED])
async def test_tftui_is_who_kubectl_is(case, servers, authority, tmp_path, monkeypatch):
    command = [require_tool("kubectl"), "auth", "whoami"]
    options = (REACHING | REFUSED)[case](Scene(servers, authority, tmp_path, monkeypatch))
    for name, flag in (("kubeconfig", "--kubeconfig"), ("context", "--context"), ("as_user", "--as")):
        command += [flag, options[name]] if name in options else []
    command += [f"--as-group={group}" for group in options.get("as_groups", ())]
    # Where kubectl would fall back on localhost:8080, it finds a server of ours instead.
    monkeypatch.setenv("KUBERNETES_MASTER", servers["fallback"].url)
    take_calls(servers)

    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    # With no credentials, kubectl tries /version anonymously before it gives up. tftui sends nothing.
    theirs = {name: call for name, call in take_calls(servers).items() if "/version" not in str(call)}
    assert bool(theirs) == (case in REACHING), done.stderr
    with suppress(*[KubeError] if case in REFUSED else []):
        await ask(**options)
    assert take_calls(servers) == theirs
