"""Amazon Web Services."""

from tftui.diagnosis.match.cause import Remedy, Tip

REMEDIES = (
    Tip(
        "credentials-missing",
        "no openidconnect provider found",
        "The role's account does not know the token's issuer: create an IAM OIDC provider there for the "
        "cluster's issuer URL, and name it in the role's trust policy.",
    ),
    Remedy(
        "resource-already-exists",
        "already scheduled for deletion | secret * marked for deletion | secret * scheduled for deletion",
        "A soft-deleted secret still holds the name. Restore it (`aws secretsmanager restore-secret`) and "
        "import it, or choose another name. Forcing its deletion frees the name, but destroys the secret "
        "for good; recovery_window_in_days = 0 does that at every destroy.",
    ),
    Remedy(
        "resource-already-exists",
        "queuedeletedrecently | kmsinvalidstateexception * pending deletion",
        "It was deleted recently, and is still held. Wait a minute for a queue; cancel a key's deletion, or "
        "choose another name.",
    ),
    Remedy(
        "resource-already-exists",
        "bucketalreadyexists",
        "Bucket names are global, and another account has this one: choose another name, or use "
        "bucket_prefix.",
    ),
    Tip(
        "resource-already-exists",
        "log group already exists",
        "AWS makes a log group by itself when a service first writes to it, even just after a destroy. Take "
        "logs:CreateLogGroup from that service's role, so that it does not come back.",
    ),
    Tip(
        "resource-already-exists",
        "invalidpermission.duplicate | routealreadyexists",
        "The rule may be declared twice: inline and as a resource of its own, or by two modules. Keep one.",
    ),
    Tip(
        "resource-already-exists",
        "access entry * already in use",
        "EKS makes an access entry for the cluster's creator and for node roles. Declare each principal "
        "once: see enable_cluster_creator_admin_permissions and "
        "bootstrap_cluster_creator_admin_permissions.",
    ),
    Tip(
        "resource-already-exists",
        "tried to create resource record set * already exists",
        "The zone has a record of that name and type: give the new one another name. Only if the old one is "
        "yours to replace, allow_overwrite = true takes it over, and overwrites its value.",
    ),
    Remedy(
        "cloud-value-rejected",
        """
        cannot find version * for | cannot find upgrade path | cannot find upgrade target
        cannot upgrade * from | does not support creating a db instance with the following combination
        """,
        "AWS does not offer that engine version for this class and region, or no upgrade leads to it. Set "
        "engine_version to a current one (`aws rds describe-db-engine-versions`). If it was upgraded "
        "automatically, give only the major version, or the one that it now has.",
    ),
    Remedy(
        "cloud-value-rejected",
        """
        unsupported kubernetes version | unsupported kubernetes minor version | addon version * not supported
        ami type * is only supported for | requested ami for this version * not supported
        """,
        "EKS no longer offers that version, or not with this cluster version. Choose a supported Kubernetes, "
        "add-on or ami_type version (AL2023 from 1.33), and upgrade one minor version at a time.",
    ),
    Remedy(
        "cloud-value-rejected",
        "runtime parameter of * is no longer supported | no solution stack named",
        "AWS has retired that runtime or platform version: set a current one, or upgrade the module that "
        "does.",
    ),
    Remedy(
        "cloud-value-rejected",
        "accesscontrollistnotsupported | invalidbucketaclwithobjectownership",
        "New buckets have ACLs disabled. Remove the ACL, or set aws_s3_bucket_ownership_controls to "
        "BucketOwnerPreferred and make the ACL depend on it.",
    ),
    Remedy(
        "cloud-value-rejected",
        "unsupportedavailabilityzone | not supported in your requested availability zone",
        "That availability zone lacks the service or instance type: use subnets in the zones that are "
        "listed.",
    ),
    Remedy(
        "cloud-value-rejected",
        "invalid principal in policy | invalid principals | new key policy will not allow you to update",
        "A principal in the policy does not exist (yet), or the policy leaves out the caller. Correct the "
        "ARN; a role from the same run needs a reference or depends_on, and a few seconds.",
    ),
    Remedy(
        "cloud-value-rejected",
        "invalidsubnet.range | invalidsubnet.conflict | invalidvpc.range",
        "Choose a CIDR block that lies inside the VPC's and overlaps no other subnet.",
    ),
    Remedy(
        "cloud-value-rejected",
        "illegallocationconstraint | permanentredirect | authorizationheadermalformed * region",
        "The bucket's name belongs to another region, perhaps in another account. Set that region, or choose "
        "another name.",
    ),
    Remedy(
        "cloud-value-rejected",
        "invalidviewercertificate",
        "CloudFront takes only a certificate that is issued, covers the aliases and is in us-east-1.",
    ),
    Remedy(
        "cloud-value-rejected",
        "image manifest * media type * is not supported",
        "Lambda takes no multi-platform image: build it for one platform, with --provenance=false.",
    ),
    Tip(
        "cloud-value-rejected",
        "malformedpolicy",
        "Check the policy's JSON, actions and ARNs: an empty list or variable is the usual fault. A trust "
        "policy takes a Principal and no Resource, and a permissions policy the reverse.",
    ),
    Remedy(
        "cloud-resource-failed",
        "nodecreationfailure | instances failed to join",
        "The nodes started but never got ready. Check that the vpc-cni add-on is installed before the node "
        "group (before_compute = true), that their subnets and security groups reach the cluster's endpoint "
        "and ECR, and the node role's policies. The kubelet's log on a node says which.",
    ),
    Tip(
        "cloud-resource-failed",
        "configurationconflict | conflicts found when trying to apply",
        'The add-on is installed already, by other means: resolve_conflicts_on_create = "OVERWRITE" takes it '
        "over, and overwrites its settings.",
    ),
    Tip(
        "cloud-wait-timeout",
        "eks add-on * degraded | insufficientnumberofreplicas | eks add-on * creating",
        "The add-on's Pods cannot run: it needs ready nodes first (depends_on the node group), and for a CSI "
        "driver its IAM role.",
    ),
    Tip(
        "cloud-wait-timeout",
        "pending_validation",
        "The validation record must be in the public DNS zone that the domain is delegated to: check its NS.",
    ),
    Tip(
        "cloud-permission-denied",
        "service control policy | resource control policy | permissions boundary",
        "A service control policy or a boundary denies this, and no Allow overrides that: ask whoever runs "
        "the organization, or keep to its regions and tags.",
    ),
    Tip(
        "cloud-permission-denied",
        "explicit deny in an identity-based | explicit deny in a resource-based | explicit deny in a session",
        "A Deny statement matches this call, and no Allow overrides it: meet its condition, have its owner "
        "change it, or manage that resource elsewhere.",
    ),
    Tip(
        "cloud-permission-denied",
        "no resource-based policy allows",
        "The resource is in another account, or guards itself: check the account ID in its ARN, then name "
        "the caller in the resource's own policy.",
    ),
    Tip(
        "cloud-permission-denied",
        """
        putbucketpolicy | blockpublicpolicy | blockpublicacls | putting s3 bucket * policy | putbucketacl
        s3 bucket * acl:
        """,
        "Block Public Access refuses a public policy or ACL, even to an administrator. If the bucket is "
        "meant to be public, turn it off in aws_s3_bucket_public_access_block, and make the policy depend "
        "on that.",
    ),
    Tip(
        "cloud-permission-denied",
        "assumerolewithwebidentity",
        "The role's trust policy must name the cluster's OIDC provider, and the runner's ServiceAccount "
        "with its namespace: system:serviceaccount:{namespace}:tf-runner unless you chose another. | The "
        "role's trust policy must name the OIDC provider, and the token's exact subject and audience.",
    ),
    Tip(
        "cloud-permission-denied",
        "perform: sts:assumerole on | cannot be assumed | cannot assume iam role",
        "Check the role's ARN, and that its trust policy names the caller: allowing sts:AssumeRole is not "
        "enough.",
    ),
    Tip(
        "cloud-permission-denied",
        "assumed-role/*/i-0",
        "That is the node's role: the runner got none of its own. Annotate its ServiceAccount with the IAM "
        "role.",
    ),
    Tip(
        "cloud-permission-denied",
        "encoded authorization failure message",
        "`aws sts decode-authorization-message` names the action and the policy.",
    ),
    Tip(
        "credentials-missing",
        "invalidclienttokenid | authfailure | unrecognizedclientexception",
        "AWS does not know this key: it was rotated or deleted, its session token is missing, or the region "
        "is one that the account has not enabled.",
    ),
    Tip(
        "credentials-missing",
        "signaturedoesnotmatch | incompletesignature",
        "The secret key does not belong to the key ID, or was stored with a line break at its end.",
    ),
    Tip(
        "credentials-missing",
        "shared config profile | config profile * could not be found",
        "A runner has no ~/.aws: remove `profile` from the provider and the backend, and unset AWS_PROFILE.",
    ),
    Tip(
        "credentials-missing",
        "no ec2 imds role found | ec2imds | ec2rolerequesterror",
        "Nothing gave it credentials, so it asked the node. With IRSA or Pod Identity, the role goes on the "
        "runner's ServiceAccount in the object's namespace, not on the controller's.",
    ),
    Tip(
        "credentials-expired",
        "signature expired | requesttimetooskewed | signature not yet current",
        "This is the request's time, not the key's: check the clock of the machine that ran it.",
    ),
    Tip(
        "resource-in-use",
        "dependencyviolation",
        "Something outside this state still uses it: often network interfaces of a load balancer, Lambda or "
        "Pod that Kubernetes made. Find them with `aws ec2 describe-network-interfaces`. For a security "
        "group that is being replaced, set create_before_destroy.",
    ),
    Tip(
        "resource-in-use",
        "bucketnotempty | repositorynotempty",
        "It still holds data, perhaps old versions. force_destroy or force_delete, applied first, destroys "
        "that data too: make sure that it is meant to go.",
    ),
    Tip(
        "resource-in-use",
        "currently in use by a listener",
        "To replace a target group, give it create_before_destroy and a name_prefix.",
    ),
    Remedy(
        "provider-server-mismatch",
        "xamzcontentsha256mismatch | aws-chunked | x-amz-checksum* not | x-amz-sdk-checksum | baddigest",
        "This S3-compatible store does not take the checksums that newer versions send: set "
        "skip_s3_checksum = true, and AWS_REQUEST_CHECKSUM_CALCULATION=when_required, or upgrade the store.",
    ),
    Remedy(
        "cloud-permission-denied",
        """
        execution role does not have permissions to call {action}
        role defined for the function cannot be assumed
        """,
        "This is the function's own role, not the run's. Let it trust lambda.amazonaws.com, give it the "
        "action (in a VPC, AWSLambdaVPCAccessExecutionRole), and make the function depend on that.",
    ),
    Remedy(
        "cloud-permission-denied",
        """
        access denied for bucket | insufficients3bucketpolicy | insufficientdeliverypolicy
        unable to validate the following destination | could not invoke lambda function
        kms key does not exist or is not allowed to be used | could not write to bucket
        """,
        "It is the service that may not write there, not the run: allow its principal in the policy of the "
        "bucket, queue, topic, function or key, and make this resource depend on that policy.",
    ),
    Remedy(
        "cloud-resource-failed",
        "invalidkmskey.invalidstate",
        "Auto Scaling cannot use the volume's KMS key: allow its service-linked role in the key policy.",
    ),
    Remedy(
        "cloud-resource-missing",
        "source image * does not exist",
        "Push the image before the function is made, to a repository in the same region.",
    ),
    Remedy(
        "cloud-resource-missing",
        "invalidamiid.",
        "An AMI belongs to one region, and old ones are withdrawn: look a current one up with a data source.",
    ),
    Remedy(
        "resource-already-exists",
        "cnamealreadyexists",
        "Another distribution or a DNS record has this alias: move it with `aws cloudfront "
        "associate-alias`, or choose another.",
    ),
    Tip(
        "cloud-quota-exceeded",
        "policysize | aclsizeperrole | maximum policy size",
        "This is a size limit: split the policy in two, or shorten it with wildcards.",
    ),
    Tip(
        "cloud-value-rejected",
        "is not a valid password",
        "Leave those characters out of the generated password: override_special in random_password.",
    ),
    Tip(
        "cloud-value-rejected",
        "cannot use immediate apply method",
        'Give that parameter apply_method = "pending-reboot".',
    ),
    Tip(
        "cloud-value-rejected",
        "doesnotcoverenoughazs | at least two subnets | at least two different azs",
        "Give it subnets in at least two availability zones.",
    ),
    Tip(
        "cloud-value-rejected",
        "does not have an associated load balancer",
        "Make the service depend on the listener, or the rule, that uses its target group.",
    ),
    Tip(
        "cloud-value-rejected",
        "unreservedconcurrentexecution",
        "The account's concurrency quota is too low for this: ask for more, or leave "
        "reserved_concurrent_executions unset.",
    ),
    Tip(
        "cloud-value-rejected",
        "requestentitytoolarge | unzipped size must be smaller",
        "The package is too large: upload it through S3, slim it, or use a container image.",
    ),
    Tip(
        "cloud-value-rejected",
        "final_snapshot_identifier is required",
        "This run destroys the database. If that is meant, apply a final_snapshot_identifier first: it is "
        "read from the state.",
    ),
    Tip(
        "cloud-value-rejected",
        "vpcidnotspecified | no default subnet",
        "The account has no default VPC: give the subnet or VPC.",
    ),
    Tip(
        "cloud-resource-failed",
        "ecs service * steady state | ecs service * tfstable | circuit breaker",
        "The service's tasks do not stay up: their stopped reason names the image, secret or health check.",
    ),
    Remedy(
        "resource-in-use",
        "because it is a replicated function",
        "CloudFront removes its replicas some hours after the function is detached: wait, then try again.",
    ),
    Remedy(
        "resource-in-use",
        "active stages pointing to this deployment",
        "Give the deployment create_before_destroy, so that its stage moves to the new one first.",
    ),
    Remedy(
        "cloud-value-rejected",
        "cloudwatch logs role arn must be set",
        "The region needs an aws_api_gateway_account with a logging role. Make the stage depend on it; a "
        "new one takes a minute to work.",
    ),
    Remedy(
        "cloud-resource-missing",
        """
        rest api doesn't contain any methods | invalid integration identifier
        no integration defined for method | invalid method identifier
        """,
        "API Gateway needs its parts in order: make this depend on the method and the integration.",
    ),
    Remedy(
        "cloud-resource-failed",
        "has no internet gateway attached",
        "Make it depend on the internet gateway of its VPC.",
    ),
    Remedy(
        "cloud-value-rejected",
        "unsupportedcertificate | certificatenotfound",
        "The certificate must be issued, and in the same region: refer to it through "
        "aws_acm_certificate_validation.",
    ),
    Tip(
        "cloud-value-rejected",
        "not in the same vpc | different networks | different vpc",
        "It cannot move to another VPC. If the move is meant, it has to be replaced, which destroys it; if "
        "not, correct the subnets or groups.",
    ),
    Remedy(
        "resource-already-exists",
        "provider with url * already exists | has been taken in this account",
        "An account has only one of these, and others may rely on it: read it with a data source, or turn "
        "off its creation in the module.",
    ),
    Tip(
        "cloud-wait-timeout",
        "healthy instance(s) in auto scaling group",
        "The group's activity history says why its instances do not start or pass their health check.",
    ),
    Remedy(
        "resource-already-exists",
        "priorityinuse",
        "Another rule of that listener has this priority: choose a free one.",
    ),
    Remedy(
        "resource-already-exists",
        "dbsnapshotalreadyexists | dbclustersnapshotalreadyexists",
        "An earlier snapshot has this name. Keep it, and apply another final_snapshot_identifier first.",
    ),
    Remedy(
        "cloud-resource-missing",
        "unable to assume the service linked role | must enable a service-linked role",
        "The account lacks that service-linked role: create it with aws_iam_service_linked_role. The "
        "first try often makes it, so try again.",
    ),
    Remedy(
        "resource-in-use",
        "wafunavailableentityexception",
        "A new web ACL takes minutes to spread: try again, or lengthen the association's create timeout.",
    ),
    Tip(
        "resource-in-use",
        "must detach all policies | must delete policies first | must remove roles from instance profile",
        "Something outside this state is attached to it. Detach that first, or set force_detach_policies.",
    ),
    Tip(
        "cloud-value-rejected",
        "can't be greater than desired size",
        "Modules often ignore changes to desired_size: raise it in EKS first, then the minimum.",
    ),
    Tip(
        "cloud-value-rejected",
        "groupname cannot be used with",
        "In a VPC, give the groups' IDs in vpc_security_group_ids, not security_groups.",
    ),
    Tip(
        "cloud-value-rejected",
        "contains reserved keys",
        "Lambda sets those variables itself, AWS_REGION among them: leave them out.",
    ),
    Remedy(
        "cloud-value-rejected",
        "insufficientcapabilities",
        "List the capability that the message names in the stack's `capabilities`.",
    ),
    Remedy(
        "cloud-value-rejected",
        "not supported in the called region | not supported in this region | not available in this region",
        "This region lacks the service or feature: use another region or leave it out. If the provider only "
        "reads it, another provider version may not.",
        within="aws_ | operation error",
    ),
    Tip(
        "cloud-value-rejected",
        "no modifications were requested",
        "The provider sees a difference where AWS sees none: give the value that AWS reports, or upgrade "
        "the provider.",
    ),
    Tip(
        "cloud-value-rejected",
        "does not match the architecture | architecture * does not match",
        "The image and the instance type are for different processors: choose both arm64, or both x86_64.",
    ),
    Tip(
        "cloud-value-rejected",
        "is smaller than snapshot | is smaller than * snapshot",
        "Make the volume at least as large as the image's snapshot.",
    ),
    Tip(
        "cloud-value-rejected",
        "parameter group * can't be used | dbparametergroupfamily",
        "The parameter group's family must be that of the engine's major version: change both together.",
    ),
    Tip(
        "cloud-value-rejected",
        "invalid iam instance profile",
        "Give the instance profile's name, not the role's. A new profile takes some seconds to show.",
    ),
    Tip(
        "cloud-value-rejected",
        "cannot be longer than | member must have length",
        "Shorten it, or give it a value if it is empty. A module may be adding a prefix.",
    ),
    Tip(
        "cloud-value-rejected",
        "could not unzip uploaded file | must be a non-empty zip",
        "The package is empty or no zip: build it in the run that applies, or take it from S3.",
    ),
    Tip(
        "cloud-value-rejected",
        "launch configuration creation operation is not available",
        "Launch configurations are retired: use aws_launch_template.",
    ),
    Tip(
        "cloud-resource-missing",
        "invalidkeypair.",
        "A key pair belongs to one region: create it there, and give its name without .pem.",
    ),
    Tip(
        "cloud-resource-missing",
        "does not exist or is not attachable",
        "Check the policy's ARN, with its path (service-role/) and partition. AWS withdraws old managed "
        "policies: use the successor.",
    ),
    Tip(
        "network-unreachable",
        "amazonaws.com*no such host",
        "Check the region's spelling, and that it has this service. A cluster's endpoint goes when the "
        "cluster is deleted or replaced.",
    ),
    Tip(
        "provider-server-mismatch",
        "notimplemented | not implemented | #501",
        "An S3-compatible store or an emulator lacks calls that newer providers make: upgrade it, or pin an "
        "older provider.",
        within="aws_",
    ),
    Tip(
        "cloud-quota-exceeded",
        "addresslimitexceeded | vpclimitexceeded | internetgatewaylimitexceeded",
        "A region allows only five of these by default: ask for more in Service Quotas, or share one.",
    ),
    Remedy(
        "cloud-value-rejected",
        "cross-account pass role",
        "The role's ARN is wrong, or is in another account: give the whole ARN of a role in this one. More "
        "permissions will not help.",
    ),
    Tip(
        "cloud-value-rejected",
        "minor version update from",
        "A cluster cannot be downgraded: if it was upgraded outside the code, set the version that it "
        "already has.",
    ),
    Tip(
        "cloud-wait-timeout",
        "eks add-on*degraded",
        "The add-on's Pods do not run, mostly because no node is ready yet: make it depend on the node "
        "group.",
    ),
    Tip(
        "cloud-wait-timeout",
        "deleting subnet | deleting ec2 subnet | deleting security group | internet gateway*detach",
        "A network interface is still in it: look for load balancers, functions or nodes that were made "
        "outside this state.",
    ),
    Tip(
        "cloud-value-rejected",
        "container_definitions is invalid",
        "A field has the wrong JSON type: ports, cpu and memory are numbers, and environment values are "
        "strings.",
    ),
    Tip(
        "cloud-permission-denied",
        "execution role | insufficientrolepermissions | unable to assume | could not assume",
        "This is the role that the resource runs as, not the run's. Check its trust policy and permissions, "
        "and make the resource depend on its policy attachments: a new one takes some seconds to work.",
        unless="to call | cannot be assumed | web identity | webidentity",
    ),
    Tip(
        "cloud-value-rejected",
        "the requested configuration is currently not supported",
        "That instance type is not offered in this region or zone, or not with this image: choose another.",
    ),
    Tip(
        "credentials-missing",
        "is configured to use sso but",
        "Old providers cannot read a profile with sso_session: upgrade the provider, or give the profile "
        "its own sso_region and sso_start_url.",
    ),
)
