"""Small plans in each form, written from Python values."""

import json
import zipfile
from io import BytesIO

import msgspec

from tftui.render.plan import plan_text
from tftui.terraform.plan import read_plan

UNKNOWN = msgspec.msgpack.Ext(0, b"\0")

WEB, DB = 'aws_instance.web["café: a"]', "module.data.aws_db_instance.main"
TEXT = """\
Terraform used the selected providers to generate the following execution
plan. Resource actions are indicated with the following symbols:
  ~ update in-place
-/+ destroy and then create replacement

Terraform will perform the following actions:

  # aws_instance.web["café: a"] will be updated in-place
  ~ resource "aws_instance" "web" {
        id        = "i-0a1"
      ~ type      = "t3.small" -> "t3.large"
      ~ user_data = <<-EOT
            EOT
            }
              # aws_vpc.main will be destroyed
              - resource "aws_vpc" "main" {
            Plan: 0 to add, 0 to change, 9 to destroy.
          - serve --port 80
          + serve --port 8080
        EOT
        # (12 unchanged attributes hidden)
    }

  # module.data.aws_db_instance.main must be replaced
-/+ resource "aws_db_instance" "main" {
      ~ engine = "mysql" -> "postgres" # forces replacement
      ~ id     = "db-1" -> (known after apply)
        note   = "a -> b # forces replacement"
    }

Plan: 1 to add, 1 to change, 1 to destroy.

Changes to Outputs:
  ~ endpoint = "db-1.internal" -> (known after apply)
"""


def resource(address, actions, before=None, after=None, *, sensitive=False, unknown=False, forced=(), **more):
    """An entry of `resource_changes`. `actions` is such as "delete create"."""
    change = {
        "actions": actions.split(),
        "before": before,
        "after": after,
        "after_unknown": unknown,
        "before_sensitive": sensitive,
        "after_sensitive": sensitive,
        "replace_paths": list(forced),
    }
    return {"address": address, "change": change, **more}


def document(*resources, **more):
    fields = {"format_version": "1.2", "terraform_version": "1.9.8", "resource_changes": resources}
    return json.dumps(fields | more).encode()


def plan_of(*resources, **more):
    return read_plan(document(*resources, **more))


def updated(before, after, **more):
    return plan_of(resource("aws_instance.web", "update", before, after, **more))


def shown(plan):
    """The printed diff, a line each, without the padding."""
    return [" ".join(line.split()) for line in plan_text(plan).splitlines()]


def stream(*changes, summary):
    """`changes` are pairs of address and action; `summary` is add, change and remove, or None."""
    lines = [{"type": "version", "terraform": "1.9.8", "@module": "terraform.ui"}]
    lines += [
        {"type": "planned_change", "change": {"resource": {"addr": a}, "action": b}} for a, b in changes
    ]
    if summary:
        lines.append(
            {
                "type": "change_summary",
                "changes": dict(zip(("add", "change", "remove"), summary, strict=True)),
            }
        )
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def field(number, value):
    """A protobuf field."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def binary_resource(address, action, *values, marked_before=(), forced=(), drift=False):
    """`action` is its number in the file. Paths are top-level attribute names."""
    change = field(1, action) + b"".join(
        field(2, field(1, msgspec.msgpack.encode(value))) for value in values
    )
    change += b"".join(field(3, field(1, field(1, name))) for name in marked_before)
    paths = b"".join(field(11, field(1, field(1, name))) for name in forced)
    return field(18 if drift else 3, field(13, address) + field(9, change) + paths)


def binary(*fields, version="1.9.8"):
    return zipped(
        {"tfplan": field(1, 3) + b"".join(fields) + field(14, version), ".terraform.lock.hcl": "# lock\n"}
    )


def zipped(entries):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()
