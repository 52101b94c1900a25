"""State, its lock, its backend and saved plans."""

from tftui.diagnosis.match.cause import CUT_SHORT, Cause, Rule, Weight
from tftui.model.finding import Step

_BACKEND = """
    initializing the backend | configured the backend | s3 backend | backend " | " backend | in terraform
    existing workspaces | loading state | refreshing state: | state lock | remote state | inspecting states
"""
_BACKEND_SETTING = """
    in terraform, bucket = | in terraform, key = | in terraform, region = | in terraform, dynamodb_table =
    in terraform, prefix = | in terraform, profile = | in terraform, role_arn = | in terraform, assume_role
    in terraform, endpoint | in terraform, address = | in terraform, storage_account_name =
    in terraform, container_name = | in terraform, resource_group_name = | in terraform, use_lockfile =
    in terraform, kms_key_id = | in terraform, secret_suffix =
"""

CAUSES = (
    Cause(
        "state-too-large",
        "State or plan too large",
        "The state or plan does not fit in a Kubernetes Secret or ConfigMap, which holds 1 MiB, or in one "
        "message from the runner.",
        (
            Step("For state: split the configuration, or move to an object store."),
            Step(
                "For a plan: upgrade the controller to one that stores it in chunks, or stop storing it "
                "readable."
            ),
        ),
        (
            Rule(
                """
                too long: must have at most 1048576 | too long: may not be more than 1048576
                etcdserver: request is too large | request entity too large: limit is
                value for key * is too large | value exceeds 524288
            """,
                unless="sh.helm.release",
            ),
            Rule(
                """
                too long: m | larger than max | too large | #413 | too big | exceeds the maximum size
                exceeds * size limit | data: too long | byte limit | maximum allowed size | entitytoolarge
                data too long
                """,
                within="""
                    tfstate | tfplan | saving state | write state | upload state | save state
                    uploading state | saving plan | recording plan | persist
                """,
            ),
        ),
        Weight.ROOT,
        brief="state or plan over the size limit",
    ),
    Cause(
        "state-version-newer",
        "State from a newer version",
        "A newer Terraform or provider wrote the state, and this one cannot read it.",
        (Step("Run at least the version that wrote the state. Do not edit the version in it by hand."),),
        (
            Rule("""
                state snapshot was created by | which is newer than current
                refreshed with a newer provider version | unsupported checkable object kind
                state was created by a newer | newer version of opentofu
                upgrade terraform to * work with this state | state * by a newer version
                managed by newer provider version | created by a newer provider version
                state file uses format version | written by a future terraform
                does not support state version | state file was created by terraform
                future version of terraform | state file was created by opentofu
                created by a newer version of terraform | state * newer version of terraform
                unsupported backend state version | reporting it is written by terraform
                run at least that version of terraform | or greater to work with this state
            """),
        ),
        Weight.EXACT,
        same=(),
        brief="state is from a newer version",
    ),
    Cause(
        "state-provider-mismatch",
        "State and provider disagree",
        "The state has a resource of a type or schema that the installed provider does not know.",
        (
            Step(
                "Pin the provider version that last managed {resource}, and upgrade from there as its "
                "upgrade guide says."
            ),
            Step(
                "Only if the guide says so, copy the state, `terraform state rm` the resource and import it "
                "anew. Without the import, the next apply makes a second one."
            ),
        ),
        (
            Rule("""
                no schema available for {resource} while reading state | no schema found for * in provider
                no resource schema found for | schema version * in state does not match version
                unable to read previously saved state for upgraderesourcestate
                unable to upgrade resource state
            """),
            Rule(
                """
                from previous state: unsupported attribute | from prior state: unsupported attribute
                from previous state: missing expected
                failed to marshal plan to json: unsupported attribute
                failed to marshal state to json: unsupported attribute
                """,
                Weight.EXACT,
            ),
        ),
        Weight.STAGE,
        brief="provider does not know {resource}",
    ),
    Cause(
        "state-write-failed",
        "State not saved",
        "Resources changed, but the new state did not reach the backend.",
        (
            Step("Stop further runs: another apply would work from the old state.", "suspend"),
            Step(
                "If the runner still exists, save its errored.tfstate. Fix what refused the write, then "
                "`terraform state push` it."
            ),
            Step("Otherwise read in the log what the apply created, and import just that.", "runner-log"),
        ),
        (
            Rule("""
                failed to persist state | failed to save state | error saving state | file "errored.tfstate"
                failed to upload state | error uploading state | failed to write state | error writing state
                failed to serialize state | to retry writing this state | will create a forked state
                prevented terraform from writing the updated state | failed to write the state
                error persisting state | failed to create state version | unable to save state
                failed to push state | failed to store state | error storing state | could not save state
                unable to write state | failed to persist remote state | error saving remote state
                failed to save backend state
            """),
            Rule("""
                error saving the state | error saving current state | failed to encode state
                failed to serialize resource | failed to serialize output value | unable to sync statefile
                """),
        ),
        Weight.EXACT,
        same=("object",),
    ),
    Cause(
        "state-corrupt",
        "State unreadable",
        "The stored state is damaged, cut short or not what its checksum says.",
        (
            Step("Stop further runs, and copy the state as it is now.", "suspend"),
            Step(
                "Restore the last good version. If only DynamoDB's digest is stale, set the one in the "
                "message."
            ),
        ),
        (
            Rule("""
                state file could not be parsed | invalid * in state: | state contains a resource with
                state data in s3 does not have the expected | state file does not have a "version" attribute
                decoding state file failed | decoding state file version failed
                failed to parse terraform state | unable to decode * state | error reading state: * syntax
                corrupted state | corrupt state | invalid state file
                state file claims to have been written by | state * is not valid json
                checksum * failed for state | state * checksum mismatch | state file is empty
                malformed state | could not read state version | state file * is invalid
                unsupported state file format | error decoding state | failed to decode state
                state is corrupt | checksum calculated for the state stored in s3 does not match
                state file is corrupt | duplicate resource instance in state
                instance * appears multiple times in the state | version in the state file is
                invalid resource instance data in state | failed to parse state
                state file has invalid syntax | state file field * has invalid value
                md5 does not match * state | state does not match the expected hash
                failed to decode resource from state | loading state: eof | load state: eof
                invalid * address in state | is encrypted and can not be read
                calculated checksum: * stored checksum: | delays in s3 processing a previous state
                update the digest value stored in | invalid state data | state file is malformed
            """),
            Rule(
                """
                unexpected end of json input | invalid character | gzip: invalid | unexpected eof
                illegal base64 data | flate: corrupt input | decryption failed | cannot unmarshal
                """,
                within="""
                    loading state | load state | refreshing state: unexp | refreshing state: inv
                    loading the remote state | state snapshot | pull state | parsing state | unmarshal state
                    reading state | read state | state file | refreshing state: gzip | state lock
                """,
                unless="""
                    lease present | leasealreadypresent | lock info: | conditionalcheckfailed
                    retrieve lock info
                """,
            ),
        ),
        Weight.STAGE,
        same=("object",),
    ),
    Cause(
        "unlock-stuck",
        "Unlock cannot succeed",
        "The object asks to break a lock that is no longer there, and every run fails on that.",
        (Step("Reset the unlock fields of {object}.", "reset-unlock"),),
        (
            Rule("error force unlocking state | error running forceunlock"),
            Rule(
                """
                failed to unlock state: * lock info | failed to unlock state: * not match
                failed to unlock state: * not locked | failed to unlock state: * already unlocked
                local state cannot be unlocked by another process
                """,
                unless="releasing the state lock | denied | forbidden | #403",
            ),
        ),
        Weight.EXACT,
        same=("object",),
        goes_first=True,
    ),
    Cause(
        "state-locked",
        "State locked",
        "Another run holds the state lock, or died holding it.",
        (
            Step("Find out whether {holder} is still running."),
            Step(
                "See who holds the lock, and since when. Breaking one in use can corrupt the state.",
                "details",
            ),
        ),
        (
            Rule(
                """
                lock info: id: | state is already locked | state blob is already locked
                workspace already locked | workspace is already locked | locked with lock identifier
                remote state already locked | workspace is locked | workspace * is currently locked
                already locked by | state is locked | another process has locked a portion of the file
                state file is locked | state lock is held | lock is already held | is currently locked by
                state is currently locked | already locked for workspace
                conditional request failed lock info
                """,
                Weight.STAGE,
                unless="releasing the state lock",
            ),
            Rule(
                """
                acquiring the state lock | error locking state | failed to lock state | failed to lock * state
                releasing the state lock | failed to unlock state | state locked | locking destination state
                cannot lock workspace | failed to acquire * state lock | could not lock state
                """,
                Weight.WRAPPER,
            ),
            Rule(
                """
                conditionalcheckfailed | conditionnotmet | preconditionfailed
                resource temporarily unavailable | leasealreadypresent | already a lease present
                already exists
                """,
                Weight.STAGE,
                within="state lock | locking state | .tflock | lock state",
            ),
            Rule(
                "acquires a state lock to protect",
                Weight.SPECIFIC,
                unless="state lock: | error message: | acquiring the state lock",
            ),
        ),
        same=("lock",),
        follows=(*CUT_SHORT, "credentials-expired", "disk-full"),
    ),
    Cause(
        "saved-plan-stale",
        "Saved plan out of date",
        "The state or configuration changed after the plan was made, or the stored plan is gone.",
        (Step("Plan again, and review the new plan.", "replan"),),
        (
            Rule("""
                plan file contains a state with a differing lineage | stale plan
                plan was created * state * changed | plan's name in the secret are not matched
                plan file * is stale | plan is no longer valid | plan was generated * different state
                plan file can no longer be applied | saved plan does not match
                no plan configmaps found for plan
                no plan secrets found for plan | no plan secret found | pending plan * does not match secret
                error getting plan secret | plan was created against an older state
                plan files cannot be transferred between | plan file was created by * but this is
                created from a different state lineage | saved plan is discarded | plan is stale
                plan is older than | can no longer be applied because
                another operation after the plan was created | plan has expired | it has changed from the plan
                plan file was created with a different | plan is out of date | plan is outdated
                plan has changed since
            """),
            Rule("cannot read the plan from the | read plan from plan file | cannot apply failed plan"),
        ),
        Weight.EXACT,
        same=(),
        mere_effect=True,
        needs_evidence=True,
    ),
    Cause(
        "backend-misconfigured",
        "Backend misconfigured",
        "The backend's settings are wrong or incomplete, or the place that they name does not exist.",
        (
            Step(
                "Check the backend's type and arguments, and that its bucket or container exists.", "details"
            ),
            Step("After a deliberate change of backend, migrate the state by hand before the next run."),
        ),
        (
            Rule(
                """
                no existing workspaces | ^error: backend configuration changed
                either an access key / sas token | one of 'access_key', 'sas_token'
                backend initialization required | backend reinitialization required | unsupported backend type
                no backend type named | duplicate backend configuration | duplicate "backend" configuration
                backend configuration * is invalid | invalid backend | backend type * not supported
                missing backend configuration file | secret_suffix must | "secret_suffix" is required
                "secret_suffix": required | failed to initialize kubernetes configuration
                s3 bucket does not exist | s3 bucket "*" does not exist | referenced s3 bucket must have been
                unable to write backend config | spec.cloud requires | backend configuration block has changed
                change in the backend configuration | backend configuration argument
                both a backend and * configuration | invalid workspaces configuration
                workspaces not supported | by the s3 backend | can't ask approval for state migration
                error asking for state migration | unknown backend | cloud initialization required
                terraform initialization required | required by the backend | input required: backend
                input to configure backend | terraform.backend:
                initial configuration of the requested backend | must define a backend block
                decode current backend config | invalid cloud block | must be set in the cloud configuration
                ^error: initialization required | unsetting the previously set backend
                failed to decode backend | invalid cloud configuration | default workspace not supported
                cannot read backend config | failed to read backend config
                file "backend.*" could not be read | .tfbackend" could not be read
                must be specified in the backend
                """,
                Weight.EXACT,
            ),
            Rule(
                """
                nosuchbucket | failed to resolve service endpoint | invalid endpoint | invalidendpoint
                custom endpoint * was not a valid uri | illegallocationconstraint | accountisdisabled
                bucket doesn't exist | bucket does not exist | containernotfound | resourcegroupnotfound
                resourcenotfound | storage account * not found | bucketregionerror | permanentredirect
                authorizationheadermalformed | invalidbucketname | required field is not set
                missing region value | invalid region | invalid aws region | region must be set
                statuscode: 301 | specified resource does not exist | specified container does not exist
                missing required value | no configuration has been provided | http://localhost/
                namespaces "*" not found
                """,
                Weight.STAGE,
                within=_BACKEND,
                unless="refreshing state: * occurred",
            ),
            Rule(
                """
                could not be found | was not found | non-existent | must be specified | cannot be empty
                cannot be blank
                """,
                Weight.SYMPTOM,
                within=_BACKEND,
                unless="refreshing state: * occurred",
            ),
            Rule(
                "nosuchbucket | bucketregionerror | bucket doesn't exist",
                within="terraform_remote_state",
            ),
            Rule(
                """
                ^variables not allowed | ^incorrect attribute value type | ^unsupported block type
                ^function calls not allowed | ^unsupported argument | ^invalid value | ^invalid attribute
                ^missing required | ^missing region value | ^invalid kms key
                """,
                Weight.EXACT,
                within="""
                    backend " | ^terraform initializing the backend | -backend-config
                    terraform backend.tf line | initializing the backend*<empty> line
                """,
                decisive=True,
            ),
            Rule("""
                failed to get existing workspaces | error configuring * backend
                error configuring the backend | error loading state | failed to load state
                error inspecting states | failed to configure * backend | failed to select workspace
                error loading backend config | error initializing * backend
                unable to access object * in s3 bucket | currently selected workspace * does not exist
                failed to load backend | error refreshing state: failed to get state | failed to get state:
                failed to get remote state | error migrating | error copying state
                error refreshing state: http remote state | backendconfigurationfailed
                error loading the remote state | failed to initialize * backend
                error reading * backend configuration
            """),
            Rule(
                "^error: ",
                Weight.UNRECOGNISED,
                within="initializing the backend | configured the backend",
                unless='resource " | module " | provider " | exit code | exit status',
            ),
            Rule(
                """
                "bucket": required field | "key": required field | "storage_account_name": required field
                "container_name": required field | missing the key lock
                key element does not match the schema
                """,
                Weight.STAGE,
                unless="aws_ | azurerm_ | google_",
            ),
            Rule("lookup *.blob.core.windows.net*no such host", Weight.SPECIFIC, within=_BACKEND),
            Rule(
                "^unsupported argument",
                Weight.EXACT,
                within=".hcl line | .tfbackend line | .tfvars line | .conf line | .config line",
                unless=".lock.hcl | terragrunt.hcl | .tftest.hcl",
                decisive=True,
            ),
            Rule(
                """
                bucketregionerror | querying cloud storage failed: storage: bucket doesn't exist
                unable to find remote state | no stored state was found for the given
                from dynamodb table *: resourcenotfoundexception | address must be http or https
                failed to parse address url
                """,
                unless="aws_ | google_",
            ),
            Rule("^error: ", Weight.EXACT, within=_BACKEND_SETTING, decisive=True),
            # Terraform also points here when the service refuses the token.
            Rule("^error: ", Weight.SYMPTOM, within="in terraform, organization ="),
            Rule("^missing region value$", Weight.STAGE, unless="provider"),
            Rule("""
                error loading the state | failed to read remote state | unable to read remote state
                failed to refresh state | failed to get configured named states
                failed to create the cloud backend client | failed to create the remote backend client
                error saving the backend configuration | error asking for new state name
                """),
            Rule("configuration: backend configuration changed", Weight.SPECIFIC),
            Rule("cannot select terraform workspace | cannot select tofu workspace"),
        ),
        Weight.WRAPPER,
        reasons=("BackendConfigurationFailed", "SelectWorkspaceFailed"),
    ),
)
