import pytest

from tftui.terraform.versions import providers_from_lock_file, versions_from_log


@pytest.mark.parametrize(
    "line",
    [
        "- Installed hashicorp/helm v2.9.0 (signed by HashiCorp)",
        "- Installing hashicorp/helm v2.9.0...",
        "- Installed hashicorp/helm v1.0.0\n- Using previously-installed hashicorp/helm v2.9.0",
        "+ provider registry.opentofu.org/hashicorp/helm v2.9.0",
        "+ provider.helm v2.9.0",
        '- Downloading plugin for provider "helm" (hashicorp/helm) 2.9.0...',
        '- Downloading plugin for provider "helm" (2.9.0)...',
        '{"@message":"Installed provider version: hashicorp/helm v2.9.0 (signed)"}',
    ],
)
def test_a_provider_version_is_read_from_old_and_new_output(line):
    assert versions_from_log(line).providers == {"hashicorp/helm": "2.9.0"}


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("Terraform v1.9.5\non linux_amd64", "1.9.5"),
        ("[INFO] Terraform version: 0.14.10  \n[INFO] Go runtime", "0.14.10"),
        ('{"@message":"OpenTofu 1.11.0-rc1"}', "1.11.0-rc1"),
        ("state snapshot was created by Terraform v1.9.5, which is newer", ""),
    ],
)
def test_only_the_running_terraforms_version_is_taken(text, version):
    assert versions_from_log(text).terraform == version


def test_the_lock_file_names_each_provider_by_its_source():
    text = """
        # provider "registry.terraform.io/hashicorp/old" { version = "1.0.0" }
        provider "registry.terraform.io/hashicorp/aws" {
          constraints = ">= 4.0.0"
          version     = "5.1.0"
        }
        provider "tfe.example.com/acme/dns" {
          version = "0.3.0"
        }
    """
    assert providers_from_lock_file(text) == {"hashicorp/aws": "5.1.0", "tfe.example.com/acme/dns": "0.3.0"}
