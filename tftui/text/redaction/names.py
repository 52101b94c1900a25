"""Which names announce a secret."""

from enum import IntEnum
from functools import lru_cache

from tftui.text.patterns import pattern


class Secrecy(IntEnum):
    """What a name says about its value."""

    LABEL = 0
    """It names or describes something: `secret_name`, `region`."""
    UNKNOWN = 1
    POSSIBLE = 2
    """A secret or the name of one: `secret`, `key`. The value decides."""
    CERTAIN = 3


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SECRET_ENDINGS = (
    "password",
    "passwd",
    "passphrase",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
)
_SECRET_WORDS = word_set("pass pwd authorization cookie dockerconfigjson")
_POSSIBLE_WORDS = word_set(
    "auth credential credentials creds dsn key keys passwords salt secret secrets sig signature tokens"
)
_SECRET_KINDS = word_set(
    """access account api app application auth client consumer encryption hmac jwt licence license master
    oauth primary private secondary secret session shared signing storage subscription webhook"""
)
_PUBLIC_KINDS = word_set(
    """cache continuation existing hash host id idempotency kms kubernetes next object page partition public
    pull range resource sort"""
)
_LABEL_WORDS = word_set(
    """account accessor address algorithm arn arns at audience branch bucket chart class cluster commit count
    database db description dir domain enabled endpoint env environment error expiration expires expiry failed
    file files fingerprint format group host hostname id identifier ids image issuer kind label length
    location method mode module name names namespace org organization owner path policy prefix profile project
    provider reason ref region repo repository required revision role seconds selector service sha size sku
    source stage status suffix tag team tier time timeout ttl type uri url user username version workspace
    zone age encryption period policies prevention strategy validity"""
)
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"


@lru_cache(maxsize=4096)
def secrecy(name: str) -> Secrecy:
    """Only the last part of a dotted name counts: `db.password` is a secret, `random_password.db` not."""
    words = [word.lower() for word in pattern(_WORD).findall(name.rpartition(".")[2])]
    if not words:
        return Secrecy.UNKNOWN
    if words[:2] == ["tf", "token"] or words[-2:] in (["connection", "string"], ["secret", "string"]):
        return Secrecy.CERTAIN
    # `password_db` and `token_prod` are secrets; `password_file` and `token_type` are not.
    if words[-1] in _LABEL_WORDS and not (words[-1] in ("db", "user") and words[0] == "password"):
        return Secrecy.LABEL
    verdict = Secrecy.POSSIBLE if words[:2] == ["tf", "var"] else Secrecy.UNKNOWN
    for before, word in zip(["", *words], words, strict=False):
        if before in _PUBLIC_KINDS and (word in _POSSIBLE_WORDS or word == "token"):
            return Secrecy.LABEL
        if word.endswith(_SECRET_ENDINGS) or (word in _SECRET_WORDS and word == words[-1]):
            return Secrecy.CERTAIN
        if word in ("key", "secret") and (
            before in _SECRET_KINDS or (word == "secret" and name.isupper() and before)
        ):
            return Secrecy.CERTAIN
        if word in _POSSIBLE_WORDS or word in _SECRET_WORDS or word.endswith("secret"):
            verdict = Secrecy.POSSIBLE
    return verdict


def hints_at_secret(word: str) -> bool:
    return word in ("secret", "pw") or word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS)
