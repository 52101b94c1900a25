"""Terraform or a provider died, or ran out of something."""

from tftui.diagnosis.match.cause import Cause, Rule, Scope, Weight
from tftui.diagnosis.rules.controller_phrases import CONTROLLER_FRAMES, TERRAFORM_FRAMES
from tftui.model.finding import Step

_NO_MEMORY = """
    oomkilled | oom-kill | oom kill | oomkilling | out of memory | cannot allocate memory
    virtualalloc of * failed | outofmemory | not enough memory | insufficient memory to
    runtime: cannot map pages | was killed * memory | memory limit exceeded | sigkill * memory
    low on resource: memory | exceeded * memory limit | paging file is too small | exceeded memory limit
    system oom | killed by oom | oom killer | memory exhausted | not enough free memory to
    exceeded * memory allocation | killed due to memory | oom_reaper | exceeded available memory
"""
KILLED = """
    signal: killed | ^killed$ | killed terraform | killed tofu | killed process | ^killed ( | line *: * killed
    exit code 137 | exit 137 | status code 137 | code=137 | exit code: 137 | exit status 137 | ] error 137
    ] killed | exited with code 137 | exited with 137 | exit code '137 | exitcode: 137 | "exitcode": 137
    non-zero code: 137 | signal 9 | signal: sigkill | signal sigkill | signal:killed | ^killed: 9 | code '137'
    by sigkill | exitcode=137 | return code 137 | docker container: 137
"""
OUT_OF_TIME = """
    deadline exceeded | deadlineexceeded | timed out | timeout exceeded | timeout reached | liveness probe
    grace period
"""
PANIC = """
    ^panic: | stack trace from the terraform-provider-{provider}_v | stack trace from the * plugin
    the terraform-provider-{provider}_v* plugin crashed | plugin crashed | terraform crash !
    opentofu crash ! | terraform crashed | fatal error: concurrent map
    fatal error: stack overflow | invalid memory address or nil pointer dereference | sigsegv
    ^fatal error: fault | unexpected fault address | indicative of a bug within the plugin
    indicative of a bug within terraform | runtime error: index out of range
    runtime error: slice bounds | goroutine stack exceeds | all goroutines are asleep | sigill:
    sigbus: | sigabrt: | interface conversion: interface | assignment to entry in nil map
"""
_NO_KILL = 'reason="oomkilled"} | oom-kill-disable | has timed out | context deadline exceeded: signal'

CAUSES = (
    Cause(
        "disk-full",
        "Disk full",
        "The runner has no room for providers, modules or the plan.",
        (
            Step("Give the runner more ephemeral storage: one provider can take 700 MB."),
            Step("If the node itself is full, free space there or move the runner."),
        ),
        (
            Rule("""
                no space left | not enough space on the disk | disk quota exceeded | enospc | disk is full
                out of disk space | not enough disk space | not enough free space | diskpressure condition
                low on resource: ephemeral-storage | ephemeral local storage usage exceeds
                exceeded its local ephemeral storage limit | usage of emptydir volume * exceeds
                had condition: [diskpressure] | insufficient disk space
            """),
        ),
        Weight.ROOT,
        same=(),
        looks_like=("runner-unreachable", "runner-crashed", "no-progress"),
    ),
    Cause(
        "out-of-memory",
        "Out of memory",
        "The process was killed, nearly always for using too much memory. Only an OOMKilled Pod proves it.",
        (
            Step(
                "Raise the memory limit of the runner or agent above {limit}. | Raise the memory limit of "
                "the runner or agent."
            ),
            Step("Or need less: lower the parallelism, or split the configuration."),
            Step("Read the end of the log to see how far the run came.", "runner-log"),
        ),
        (
            Rule(_NO_MEMORY, unless=_NO_KILL),
            Rule(
                KILLED,
                unless=f"{_NO_KILL} | {OUT_OF_TIME} cannot determine creation result | tf.crossplane.io",
            ),
        ),
        Weight.ROOT,
        explains="provider-crashed",
        same=("limit",),
        brief="OOMKilled at {limit} | OOMKilled with {no} limit set",
        details="its limit of {limit} | out of memory with {no} limit set",
        needs_evidence=True,
        scope=Scope.POD,
        looks_like=(
            "runner-unreachable",
            "runner-crashed",
            "run-interrupted",
            "provider-crashed",
            "no-progress",
        ),
    ),
    Cause(
        "processes-exhausted",
        "No process can be started",
        "The Pod or its node has no process IDs left, often because ended processes are never reaped.",
        (
            Step(
                "If `ps` in the Pod shows <defunct> processes, set shareProcessNamespace: true on it (for "
                "Crossplane, in the DeploymentRuntimeConfig) when no apply is running: that reaps them. A "
                "restart of the Pod clears them for a while."
            ),
            Step("Otherwise lower the parallelism and the runs at once, or raise the node's podPidsLimit."),
        ),
        (
            Rule(
                """
                cannot fork | can't fork | unable to fork | fork: retry: | failed to create new os thread
                fork: resource temporarily unavailable | fork/exec *: resource temporarily unavailable
                pthread_create failed | unable to create thread | can't start new thread
                unable to create native thread | unable to create new native thread | <spawn * eagain
                fork rejected by pids controller | getaddrinfo() thread failed to start
                """,
                unless="cannot allocate memory | out of memory | not permitted | repository is | #403",
            ),
        ),
        Weight.ROOT,
        same=(),
        brief="no process can be started",
    ),
    Cause(
        "provider-crashed",
        "Provider crashed",
        "A provider, or Terraform itself, panicked or stopped answering.",
        (
            Step(
                "Upgrade {provider} from {provider_version}, or pin the last version that worked in "
                "required_providers, and report the trace to its maintainers. | Upgrade, or pin the last "
                "version of {provider} that worked in required_providers, and report the trace to its "
                "maintainers."
            ),
            Step(
                "Until then, look at the setting that the trace's first frames handle, or that changed last: "
                "an empty block, a null or an unusual value often does it. Set it, or leave it out."
            ),
            Step("The log shows what led up to it.", "runner-log"),
        ),
        (
            Rule(PANIC, Weight.ROOT, within=TERRAFORM_FRAMES),
            Rule(PANIC, Weight.ROOT, unless=CONTROLLER_FRAMES),
            Rule("""
                plugin did not respond | /plugin*: broken pipe | dial unix */plugin
                failed to read any lines from plugin | plugin encountered an error, and failed to respond
                plugin exited before we could connect | unrecognized remote plugin message
                timeout while waiting for plugin to start | plugin process exited*exit status 2
                plugin returned an unexpected error from plugin | connection is shut down
                grpcprovider).* request was cancelled
            """),
            Rule(
                """
                code = unavailable desc = transport is closing
                code = unavailable desc = error reading from server
                code = unavailable desc = connection error: * dial unix | ^unexpected eof$
                """,
                unless="""
                    main.tf.tpl | error running init: rpc error: code = unav
                    error running plan: rpc error: code = unav | error running apply: rpc error: code = unav
                    false rpc error: code = unav | "error":"rpc error: code = unav
                """,
            ),
            Rule("failed to instantiate provider | failed to load plugin schemas", Weight.WRAPPER),
            Rule(
                """
                ^error: rpc error: code = canceled desc = context canceled | ^error: request cancelled$
                ^unexpected eof
                """,
                Weight.WRAPPER,
                unless="http:// | https://",
            ),
            Rule("goroutine * [running]", Weight.SPECIFIC, unless="log.setlogger | debug.stack"),
        ),
        Weight.SYMPTOM,
        same=("provider",),
        brief="provider {provider} crashed",
        details="""
            from the terraform-provider-*_v{provider_version}_x* plugin
            from the terraform-provider-*_v{provider_version}.exe plugin
            from the terraform-provider-*_v{provider_version} plugin
        """,
        needs_evidence=True,
        from_provider=True,
    ),
    Cause(
        "provider-bug",
        "Inconsistent provider",
        "A provider returned something that contradicts its own plan.",
        (
            Step(
                "Plan again: a second run often goes through. If the resource is now tainted, that plan "
                "destroys and recreates it.",
                "replan",
            ),
            Step(
                "If it repeats for {resource}, upgrade {provider} from {provider_version}, or pin the last "
                "version that worked in required_providers. | "
                "If it repeats for {resource}, upgrade the provider and Terraform, or pin the last version "
                "that worked."
            ),
            Step(
                "Until then, set the attribute to the very value that the service returns, or add it to "
                "ignore_changes."
            ),
        ),
        (
            Rule(
                """
                provider produced inconsistent | provider produced invalid | provider returned invalid result
                diffs didn't match during apply | is a bug in the provider | is a bug with terraform
                is a bug in terraform | is a bug in opentofu | always an error in the provider
                always a bug in the provider | always a problem with the provider | value conversion error
                invalid address to set | unexpected identity change | missing resource identity after
                """
            ),
            Rule("""
                planned an invalid value for | planned an invalid value
                planned value * does not match config value | failed to morph manifest | can't use tftypes
                failed to transform * value | unable to convert * to attribute path
                """),
            Rule("doesn't support update"),
        ),
        details="applying changes to {resource}, | expanding the plan for {resource} to",
        from_provider=True,
    ),
    Cause(
        "run-interrupted",
        "Run interrupted",
        "Something told Terraform to stop, or the run reached its time limit.",
        (
            Step("Find what stopped it: a node drain, a controller restart or a time limit.", "events"),
            Step("Check the next plan for half-made resources.", "plan"),
        ),
        (
            Rule("""
                interrupt received | two interrupts received | ^execution halted | ^operation canceled
                signal: terminated | signal: interrupt | run has timed out | plan has timed out
                apply has timed out
            """),
        ),
        Weight.WRAPPER,
        same=(),
    ),
    Cause(
        "runner-tool-missing",
        "Program missing",
        "The code runs a program that is not in the runner's image, or cannot run there.",
        (Step("Add {tool} to a custom runner image, or mount it from an init container."),),
        (
            Rule(
                """
                exec: "{tool}": executable file not found | : {tool}: command not found
                sh: *: {tool}: not found | sh: {tool}: not found | can't execute '{tool}'
                program "{tool}" not found
                """,
                unless='"az": | "git": | getting credentials | oci runtime | provisioner | external program',
            ),
        ),
        same=("tool",),
        brief="{tool} is not installed",
    ),
    Cause(
        "runner-cannot-write",
        "Runner cannot write",
        "The runner is not root, and may write only to /tmp and its home.",
        (
            Step(
                "Point that path at /tmp or /home/runner, through HOME or the tool's own cache setting, or "
                "mount an emptyDir there. A volume must be writable for the runner's user: set fsGroup."
            ),
        ),
        (
            Rule("read-only file system"),
            Rule(
                "mkdir *: permission denied | open /*: permission denied | chmod *: operation not permitted",
                Weight.WRAPPER,
            ),
            Rule(
                "open .*: permission denied",
                Weight.WRAPPER,
                within="local_file | local_sensitive_file | archive_file",
            ),
        ),
    ),
    Cause(
        "provisioner-failed",
        "Provisioner failed",
        "A command that the configuration runs has failed. Runner images hold few tools.",
        (Step("Read the output of the command in {resource}.", "runner-log"),),
        (
            Rule("""
                local-exec provisioner error | remote-exec provisioner error | file provisioner error
                external program execution failed | external program lookup failed | error running command '
            """),
            Rule(
                """
                error executing "*": process exited with | error executing "*": wait: remote command
                unexpected external program results | failed to upload script
                """,
            ),
            Rule(
                "timeout - last error: | interrupted - last error:",
                Weight.EXACT,
            ),
        ),
        Weight.WRAPPER,
    ),
)
