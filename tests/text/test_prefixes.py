import pytest

from tests.support.shared import SHARED, needs_shared
from tftui.text.prefixes import strip_ci_prefixes

OUTPUT = [
    "2026-01-05T10:00:00.123Z [TRACE] starting",
    "",
    '  ~ resource "aws_instance" "web" {',
    "      + ami = 1",
    "│ Error: Unsupported argument",
    "\tmain.go:14",
]
PREFIXES = {
    "github": "2026-01-05T10:00:00.1234567Z ",
    "gh-run-view": "plan (prod)\tRun terraform plan\t2026-01-05T10:00:00.1234567Z ",
    "azure": "2026-01-05T10:00:00.1234567Z ##[error]",
    "gitlab": "2026-01-05T10:00:00.123456Z 01O ",
    "gitlab-continued": "2026-01-05T10:00:00.123456Z 01E+",
    "jenkins": "[2026-01-05T10:00:00.123Z] ",
    "jenkins-pipeline": "10:00:00  ",
    "jenkins-freestyle": "10:00:00 ",
    "jenkins-parallel": "[2026-01-05T10:00:00.123Z] [prod] ",
    "buildkite": "\x1b_bk;t=1767607200000\x07",
    "kubectl": "[pod/vpc-tf-runner/tf-runner] 2026-01-05T10:00:00.123456789+01:00 ",
    "kubelet": "2026-01-05T10:00:00.123456789Z stderr F ",
    "compose": "terraform-1  | ",
    "compose-colour": "\x1b[36mterraform_1  |\x1b[0m ",
    "terragrunt": "10:00:00.123 STDOUT [live/vpc] terraform: ",
    "terragrunt-colour": "\x1b[0;90m10:00:00.123\x1b[0m \x1b[0;37mSTDOUT\x1b[0m \x1b[0;36mtofu: \x1b[0m",
    "terragrunt-old": "[/live/prod/vpc] ",
    "cloud-build": 'Step #2 - "plan": ',
    "buildkit": "#12 0.345 ",
    "teamcity": "[10:00:00] :\t [Step 1/2] ",
    "journald": "Jan  5 10:00:00 bastion terraform[412]: ",
    "quoted": "> ",
}


@pytest.mark.parametrize("prefix", PREFIXES.values(), ids=PREFIXES)
@pytest.mark.parametrize("trim", [str, str.rstrip])
def test_exactly_the_prefix_goes(prefix, trim):
    wrapped = "".join(trim(prefix + line) + "\n" for line in OUTPUT)
    assert strip_ci_prefixes(wrapped) == "\n".join(OUTPUT) + "\n"


@pytest.mark.parametrize("prefix", ["10:00:00 ", "10:00:00  "])
@pytest.mark.parametrize("heading", [[], ["Plan:"]])
def test_a_bare_time_leaves_the_indentation_of_mostly_indented_text(prefix, heading):
    lines = [*heading, '  + resource "a" "b" {', *["      + size = 1"] * 6, "    }"]
    assert strip_ci_prefixes("\n".join(prefix + line for line in lines)) == "\n".join(lines)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n".join(OUTPUT),
        "2026/01/05 10:00:00 [DEBUG] a\n2026/01/05 10:00:00 [DEBUG] b",
        "2026-01-05T10:00:00.123+0100 [INFO]  a",
        "2026-01-05T10:00:00Z\tINFO\tworkspace\t2026-01-05T10:00:00Z",
        "[ERROR] one\n[ERROR] two",
        "Error: a\nname | value\nmore\n> quoted",
    ],
)
def test_clean_text_is_left_alone(text):
    assert strip_ci_prefixes(text) == text


@needs_shared
def test_terraform_s_own_output_is_left_alone():
    captures = [*SHARED.glob("captures/failures/*.log"), *SHARED.glob("captures/plans/*.txt")]
    assert captures
    assert [path.name for path in captures if strip_ci_prefixes(path.read_text()) != path.read_text()] == []
