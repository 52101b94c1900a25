"""What a cloud's API refuses, or does not finish."""

from tftui.diagnosis.match.cause import CUT_SHORT, Cause, Rule, Weight
from tftui.model.finding import Step

CAUSES = (
    Cause(
        "cloud-rate-limited",
        "Rate limited",
        "The API is throttling requests.",
        (
            Step("Lower the parallelism, or raise the provider's retries."),
            Step("Lengthen the intervals of objects that share the account."),
        ),
        (
            Rule(
                """
                throttlingexception | throttling: | rate exceeded | requestlimitexceeded
                request limit exceeded | toomanyrequestsexception | slowdown:
                please reduce your request rate | requestthrottled | provisionedthroughputexceeded
                priorrequestnotcomplete | retry quota exceeded | throttledexception | throttling exception
                ec2throttled | bandwidthlimitexceeded | rate of requests exceeds
                failed to get rate limit token
                """,
                platform="AWS",
            ),
            Rule(
                """
                ratelimitexceeded | quota exceeded for * per day | quota exceeded for * per second
                rate_limit_exceeded | googleapi: error 429 | quota exceeded for * per minute
                quota exceeded for * per 100 seconds | quota exceeded for quota group
                """,
                unless="maximum number of * reached | quota exceeded for resource",
                platform="Google",
            ),
            Rule(
                """
                tenantthrottle | code="toomanyrequests | request is being throttled
                number of * requests for * exceeded the limit | too many requests have been received
                """,
                platform="Azure",
                unless="quota",
            ),
            Rule(
                """
                too many requests | abuse detection mechanism | exceeded the rate | rate limit hit
                hit * rate limit | toomanyrequests | rate limit exceeded | secondary rate limit
                rate limit of * exceeded | exceeded * rate limit | was throttled | been throttled
                rate limited | rate limit reached | rate-limited | request rate is large | throttlingerror
                too_many_requests | request_limit_exceeded | too frequent operations | user flow control
                request limit reached
                """,
                unless="quota",
            ),
            Rule(
                """
                rate limit | ratelimit | rate-limit | throttl | slow down | too many concurrent
                calls per second | requests per second | requests per minute | api limit
                """,
                Weight.WRAPPER,
                unless="client-side throttling | rate_limit | client rate limiter",
                everyday=True,
            ),
            Rule("#429", unless="quota | limit * reached | limitexceeded"),
            Rule("requeststhrottled", platform="Azure"),
        ),
        same=("platform",),
    ),
    Cause(
        "cloud-quota-exceeded",
        "Cloud quota exceeded",
        "The account has reached a limit on how much of something it may have.",
        (
            Step(
                "Ask for more of {quota}, or use another region or size. | Ask for a higher quota or limit, "
                "or use less: fewer, smaller, or another region."
            ),
        ),
        (
            Rule(
                """
                quota '{quota}' exceeded | exceeding approved {quota} quota | cannot exceed quota for {quota}:
                limitexceeded | quotaexceeded | quota_exceeded | quota exceeded | exceeds quota
                exceeding quota | exceed quota | exceeded * quota | exceeds * quota | insufficient * quota
                insufficient quota | insufficientvcpuquota | quota limit | quota reached
                reached the maximum number of | reached * quota | toomanybuckets | toomanyrules
                toomanylisteners | toomanycertificates | toomanydistributions | toomanycachepolicies
                toomanyhostedzones | toomanytags | toomanyenvironments | toomanyapplications | toomanytargets
                has quota of | exceed the maximum number of | maximum number of * reached
                maximum number of * exceeded | will exceed your * limit | limit for * was exceeded
                exceeds the limit of | insufficient_quota | quotareached | quota_reached
                quota is not sufficient | quota * has been reached | ip_space_exhausted | maxnumberof
                exceeded the * limit | service limits were exceeded | toomanyloadbalancers
                toomanytargetgroups | limitreached | more vcpu capacity than your current | additional quota
                overquota | limit exceeded | quota has been | exceed * limit of | reached the limit
                maxspotinstancecountexceeded | cannot create more than | quota increase
                resource_exhausted * quota | maximum allowed: * current in use | limit for * has been reached
                reached * limit for | reached your * limit | exceeded the maximum number of | toomanyentries
                insufficientfreeaddresses
                """,
                unless="quota project | throttl | backofflimit",
            ),
            Rule(
                """
                quota allows for | limit increase | exceeded your maximum | than your current * limit
                not enough * quota | over quota | out of quota | numberof*exceeded
                reached the maximum allowed | exceeds the maximum number | exceeds the allowed number
                too many * in this region | not enough quota | no quota available | limit has been reached
                """
            ),
            Rule(
                "quota | limit | maximum number",
                Weight.WRAPPER,
                within="exceed | reached | insufficient | not enough",
                unless="""
                    deadline exceeded | rate limiter | quota project | limits were exceeded
                    number of attempts | retries | memory limit | size limit | backofflimit
                """,
                everyday=True,
            ),
        ),
        same=("quota",),
        brief="quota {quota} exceeded",
    ),
    Cause(
        "cloud-capacity-unavailable",
        "No capacity",
        "The zone has none of that size to give, whatever the quota.",
        (Step("Try later, or choose another zone or size for {resource}."),),
        (
            Rule("""
                insufficientinstancecapacity | zone_resource_pool_exhausted | skunotavailable
                allocationfailed | does not have enough resources available | gce_stockout
                out of host capacity | capacityheavyusage | no valid host was found | resource_unavailable
                insufficientdbinstancecapacity | experiencing high demand
            """),
        ),
    ),
    Cause(
        "resource-already-exists",
        "Already exists",
        "Terraform wants to create something that is there already but not in its state.",
        (
            Step(
                "Find out whose it is. If it is meant to be {resource}, import it; if it is another's, "
                "choose another name. Deleting it, or importing another's, can destroy it."
            ),
            Step(
                "If this run replaces it, is declared twice or was cut short before, that is the reason: "
                "see create_before_destroy, moved blocks and duplicates."
            ),
            Step(
                "If many resources say this, the state is the wrong one or was lost: check the backend and "
                "workspace before anything else.",
                "details",
            ),
        ),
        (
            Rule(
                """
                already exists | alreadyexists | already_exists | already exist | alreadyownedbyyou
                .duplicate | needs to be imported into the state | cannot re-use a name that is still in use
                alreadytaken | assignmentexists | existsexception | existsfault | nameexists | alreadyinuse
                alreadyassociated | name is not available | must be globally unique | duplicaterecord
                duplicateresource | duplicate key value | duplicate entry | conflicts with an existing
                name is in use | already a member
                cannot reuse a name that is still in use
                exists and cannot be imported into the current release | has already been taken
                is already taken | name * already in use | you already own it | duplicateloadbalancername
                duplicatetargetgroupname | duplicatelistener | nameunavailable | duplicate record
                already scheduled for deletion | resource already managed by terraform | already been created
                entity already | is already in use | already registered | is already used | uniqueness_error
                not unique | must be unique among | domain name * is in use | was not idempotent
                already defined | already present in | name conflict | nameconflict | already claimed
                duplicate name: | already in use | existing resource with | with the same name exists
                with this name exists | with that name exists | duplicate security group rule
                """,
                unless="""
                workspace "*" already exists$ | ^already exists$ | pulling from | bind: | multi-attach | yaml:
                """,
                everyday=True,
            ),
            Rule(
                """
                #409 | already | duplicate | must be unique | exists
                """,
                Weight.WRAPPER,
                within="""
                    error creating | error: creating | failed to create | unable to create | error 409
                    409 conflict | code: 409 | code 409
                """,
                unless="""
                not exist | no * exists | in progress | concurrent | being | operation | whether * exists
                if * exists | that * exists | ensure * exists | sure * exists
                """,
                vague=True,
            ),
            Rule("refusing to overwrite existing"),
            Rule(
                "already attached",
                unless="volumeinuse",
            ),
            Rule(
                '"message":"duplicate | "message": "duplicate | message="duplicate',
                Weight.SYMPTOM,
                unless="tag | key | parameter | value",
            ),
        ),
        same=("object",),
        follows=(
            *CUT_SHORT,
            "state-write-failed",
            "state-too-large",
            "cloud-wait-timeout",
            "helm-release-timeout",
            "provider-bug",
        ),
        needs_evidence=True,
    ),
    Cause(
        "resource-in-use",
        "Still in use",
        "Something else depends on the resource, or is changing it right now.",
        (
            Step(
                "Find what uses or is changing {resource}. If it is another operation, wait, or order the "
                "two with depends_on or a lower parallelism."
            ),
            Step(
                "If this run deletes it, first make sure that it is meant to be destroyed: a protection or "
                "a user may be there for a reason."
            ),
            Step("Then try again.", "reconcile"),
        ),
        (
            Rule("""
                dependencyviolation | bucketnotempty | deleteconflict | scopelocked
                inusesubnetcannotbedeleted | anotheroperationinprogress | deletion protection
                deletion_protection | is already being used by | resourceinuse | repositorynotempty
                concurrent modification
                concurrentmodification | operationaborted | operation is in progress | operation in progress
                concurrent policy changes | incompatible operation | is not in available state
                incorrectinstancestate | incorrectstate | invaliddbinstancestate | invaliddbclusterstate
                operationinprogress | an update is in progress | is not in a valid state
                has been changed by someone else | cannot be dropped because | etag * mismatch | still in use
                currently in use | is in use by | has dependencies and cannot
                producer services * are still using | provisioning state is not terminal
                is using its referenced | volume is in use | has active endpoints
                groupstate: | clusterstate: | instancestate: | must be empty to be deleted
            """),
            # A deletion takes no values that could be wrong.
            Rule(
                "invalidparameter | badrequest | failedprecondition | #400 | #409",
                within="^deleting | error deleting | to delete | to remove",
                unless="""
                    not found | notfound | does not exist | is required | creating | updating | modifying
                    error running
                """,
            ),
            Rule("""
                operation is still in progress | another operation is | another update is | is being updated
                is currently being modified | is being provisioned
                """),
            Rule("""
                is currently being created | is currently being updated | is currently being deleted
                error code 10, message
                """),
            Rule("the object has been modified; please apply", within='resource "'),
            Rule(
                """
                inuse" | is used by existing | currently in the following state | preconditionfailed | #412
                409 is at * but expected | resourcenotready * is not ready | is not ready, resourcenotready
                """,
                unless="state lock | locking state | lock state | constraint",
            ),
            Rule(
                "volumeinuse | referencedresourcenotprovisioned | tuple concurrently updated",
            ),
            Rule(
                """
                instance refresh is active | is currently in progress | is already in progress
                while * is in progress | while * is running | pending operation | ongoing operation
                """,
                Weight.SPECIFIC,
                within='resource " | error: ',
                unless="state lock | helm",
                everyday=True,
            ),
        ),
        Weight.SYMPTOM,
    ),
    Cause(
        "cloud-api-disabled",
        "API not enabled",
        "The project or subscription has not switched this service on.",
        (
            Step("Enable the service or feature that the message names."),
            Step("Wait a few minutes, then try again.", "reconcile"),
            Step("If your code asks for no such thing, the provider does: pin its last version that worked."),
        ),
        (
            Rule("""
                api has not been used in project | service_disabled | accessnotconfigured
                missingsubscriptionregistration | subscription is not registered to use
            """),
            Rule("""
                subscriptionnotregisteredforfeature | featurenotregistered
                preview feature * not registered | feature * is not enabled for
                feature microsoft.* is not enabled
                """),
        ),
    ),
    Cause(
        "cloud-wait-timeout",
        "Timed out waiting",
        "The request was accepted, but the resource did not get ready in time.",
        (
            Step("Look at {resource} in the cloud: it may be stuck, or may have finished since."),
            Step(
                "If it is only slow, raise its timeouts block. The next plan may destroy and recreate it: "
                "read that first.",
                "plan",
            ),
            Step(
                "If it was ready all along, check that the runner can reach its endpoint, and upgrade the "
                "provider."
            ),
        ),
        (
            Rule("""
                timeout while waiting for state to become | timeout while waiting for resource to be gone
                timeout while waiting for * (timeout: | exceeded wait attempts | did not complete within
                timed out while waiting for | timeout waiting for * to | timeout exceeded while waiting
                still in progress after | waiter state transitioned * timeout
                waiting for * couldn't find resource ( | polling * timed out | waiting up to *: need at least
                exceeded max wait time | waitforcompletion: context has been cancelled
                ^error: waiting for rollout to finish | timed out waiting for * to complete
                operation timed out after | create timeout exceeded | not ready after * seconds
                not ready after * minutes | to become *: couldn't find resource | wait timeout
                provisioningtimedout | provisioningtimeout | did not finish in the allotted time
                exceeded its progress deadline | is not in complete state | to become ready within
                (last state: *, timeout: | load balancer is not ready yet | timeout* has been reached
                gave up waiting | did not become ready within | did not reach * within | operationtimedout
                timeout reached | timeout occurred while waiting | took longer than
                nodes out of * have registered | task timed out | retry timeout | did not reach * in time
            """),
            Rule(
                """
                deadline exceeded | timed out | timeout while | context has been cancelled | timeout after
                ; timeout | : timeout | timeout of
                """,
                within="waiting for | waiting on | waiting to | polling | wait for",
                unless="awaiting headers | dial tcp | i/o timeout | handshake timeout | plugin to start",
            ),
            Rule(
                """
                context deadline exceeded | timed out waiting | timeout while waiting | operation timed out
                timed out after | timeout exceeded | operation timeout
                """,
                Weight.WRAPPER,
                unless="hit an error | reconciler error",
            ),
        ),
        Weight.SYMPTOM,
        resolved_by="started container",
    ),
)
