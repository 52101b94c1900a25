"""Microsoft Azure and Entra ID."""

from tftui.diagnosis.match.cause import Remedy, Tip

REMEDIES = (
    Remedy(
        "cloud-value-rejected",
        "backing application of the service principal | does not reference a valid application object",
        "Give the service principal the application's client ID (client_id, formerly application_id), not "
        "its object ID. If it has that, check that the application is in this tenant.",
    ),
    Remedy(
        "auth-method-refused",
        "keybasedauthenticationnotpermitted | key based authentication is not permitted",
        "Shared keys are off on this storage account. Sign in with Entra ID: storage_use_azuread = true in "
        "the provider, or use_azuread_auth = true in a backend, and give the identity a Storage Data role.",
    ),
    Remedy(
        "auth-method-refused",
        "azure cli is only supported as a user",
        "The Azure CLI's login serves only for a person. Give the provider the service principal itself: "
        "ARM_CLIENT_ID, ARM_TENANT_ID and ARM_SUBSCRIPTION_ID, with ARM_USE_OIDC or ARM_CLIENT_SECRET.",
    ),
    Remedy(
        "auth-method-refused",
        "local accounts are disabled | set to disable local accounts | local authorization is disabled",
        "Local keys are off on this resource: sign in with Entra ID instead (for AKS, kubelogin in an exec "
        "block).",
    ),
    Remedy(
        "resource-already-exists",
        """
        soft-deleted | soft deleted | softdeleted | flagmustbesetforrestore | deleted but recoverable
        exists in deleted state | objectisdeletedbutrecoverable | recently deleted but not purged
        """,
        "A soft-deleted resource still holds the name. Recover it (the provider's features block has "
        "recover_soft_deleted settings), or choose another name. Purging it frees the name, but destroys its "
        "contents for good.",
        unless="#403 | does not have | not authorized",
    ),
    Remedy(
        "resource-already-exists",
        "storageaccountalreadytaken | vaultalreadyexists | customdomaininuse | dnsrecordinuse",
        "This name is global, and someone else or a soft-deleted resource has it: choose another name.",
    ),
    Tip(
        "resource-already-exists",
        "roleassignmentexists",
        "That principal already has this role at this scope, perhaps from a duplicate in the code: keep one.",
    ),
    Remedy(
        "cloud-value-rejected",
        """
        k8sversionnotsupported | agentpoolk8sversionnotsupported | only available for long-term support
        version * is not supported in this region
        """,
        "AKS no longer offers that Kubernetes version here: choose one from `az aks get-versions`.",
    ),
    Remedy(
        "cloud-value-rejected",
        """
        locationnotavailableforresourcetype | locationisofferrestricted | provisioningdisabled
        restricted from provisioning in | regiondoesnotallowprovisioning | availabilityzonenotsupported
        vm size of * is not allowed in your subscription | vmsizenotsupported | requestdisallowedbyazure
        """,
        "This subscription cannot have that service, size or zone in this region: choose another location, "
        "zone or size, or ask support to open it.",
    ),
    Remedy(
        "cloud-value-rejected",
        "ipv4basicskupublicipcountlimitreached | skudeprecated | sku * has been deprecated | sku * retired",
        'Azure has retired that SKU: set a current one, such as sku = "Standard". That can replace the '
        "resource.",
    ),
    Remedy(
        "cloud-value-rejected",
        "servicemodeldeprecated | deploymentmodelnotsupported | platformimagenotfound",
        "That model or image version is retired, or not offered in this region: choose a current version.",
    ),
    Remedy(
        "cloud-value-rejected",
        "servicecidroverlapexistingsubnetscidr | netcfgsubnetrangeoutsidevnet | netcfgsubnetrangesoverlap",
        "Choose address ranges that do not overlap: subnets inside the network, and service_cidr outside it.",
    ),
    Remedy(
        "cloud-account-restricted",
        """
        marketplacepurchaseeligibilityfailed | legal terms have not been accepted | accepted the legal terms
        """,
        "Accept the image's Marketplace terms for this subscription, as azurerm_marketplace_agreement does.",
    ),
    Remedy(
        "provider-server-mismatch",
        "noregisteredproviderfound | invalidapiversionparameter | invalidresourcetype",
        "Azure does not serve this API version here. Upgrade the provider, or with azapi set one of the "
        "versions that the message lists; also check that the region offers the service.",
    ),
    Remedy(
        "network-unreachable",
        """
        forbiddenbyfirewall | forbiddenbyconnection | client address is not authorized | ip forbidden
        public network access is disabled | is not allowed to access the server
        """,
        "The resource's firewall refuses the runner's address, whatever its permissions: allow that address "
        "or subnet in the network rules, or go through the private endpoint and its DNS zone.",
    ),
    Tip(
        "cloud-permission-denied",
        "authorizationfailure | this request is not authorized to perform this operation.",
        "From a storage account this usually means its firewall, not a role: allow the runner's address or "
        "subnet in the network rules, or go through the private endpoint.",
        unless="using this permission",
    ),
    Tip(
        "cloud-permission-denied",
        "authorizationpermissionmismatch",
        "Owner and Contributor give no access to data: assign a data role, such as Storage Blob Data "
        "Contributor.",
    ),
    Tip(
        "cloud-permission-denied",
        "requestdisallowedbypolicy",
        "An Azure Policy refuses this, not a role. Meet the policy that the message names, or get an "
        "exemption.",
    ),
    Tip(
        "cloud-permission-denied",
        "does not have {vault_items} {vault_right} permission on key vault",
        "Add {vault_right} to the identity's permissions for {vault_items} in the vault's access policy. | "
        "Add the permission that the message names to the identity's access policy on the vault.",
    ),
    Tip(
        "cloud-permission-denied",
        "permission on key vault | forbiddenbyrbac | keyvault.baseclient",
        "Give the identity a Key Vault data role or access policy, whichever the vault uses, and make its "
        "secrets and keys depend on that. A new assignment takes minutes to work.",
    ),
    Tip(
        "cloud-permission-denied",
        "microsoft.authorization/roleassignments/write",
        "Contributor cannot assign roles: that takes Role Based Access Control Administrator or Owner.",
    ),
    Tip(
        "cloud-permission-denied",
        "/register/action | ensuring resource providers are registered | register resource providers",
        'If they are registered already, set resource_provider_registrations = "none" in the provider '
        "(skip_provider_registration before 4.0).",
    ),
    Tip(
        "cloud-permission-denied",
        "authorization_requestdenied",
        "This is Microsoft Graph, where subscription roles do not count: grant the application permission, "
        "with admin consent, or make the identity an owner of the object.",
    ),
    Tip(
        "cloud-api-disabled",
        "not registered to use namespace '{service}'",
        "Register the resource provider: `az provider register --namespace` with {service}.",
    ),
    Tip(
        "credentials-missing",
        "is a required provider property | subscription id could not be determined",
        "Since azurerm 4.0, set subscription_id in the provider, or ARM_SUBSCRIPTION_ID.",
    ),
    Tip(
        "credentials-missing",
        "aadsts7000215",
        "The client secret is wrong: give its value, not its ID, and check that it was not rotated.",
    ),
    Tip(
        "credentials-missing",
        "aadsts70021 | aadsts700213 | aadsts700211",
        "No federated credential matches the token: its issuer, subject and audience must be the exact ones "
        "in the message.",
    ),
    Tip(
        "credentials-missing",
        '"az": executable file not found | azure cli | azurecli',
        "It fell back to the Azure CLI, as nothing else was set. For workload identity set ARM_USE_OIDC or "
        "ARM_USE_AKS_WORKLOAD_IDENTITY with the client and tenant IDs, for the backend too, and label the "
        "runner Pod azure.workload.identity/use. The CLI itself is only in the tf-runner-azure image.",
    ),
    Tip(
        "credentials-missing",
        "building arm config",
        "This is the azurerm backend, whose ways to sign in come with Terraform or OpenTofu and not with the "
        "provider. If credentials are set, run a newer version of that (1.11 or later).",
    ),
    Tip(
        "cloud-resource-missing",
        "principalnotfound",
        "Give the principal's object ID, not the client ID. For a new one, set principal_type or "
        "skip_service_principal_aad_check.",
    ),
    Remedy(
        "resource-in-use",
        "resource group still contains resources",
        "The group holds resources that are not in this state. Move them or remove them knowingly: "
        "prevent_deletion_if_contains_resources = false destroys them all.",
    ),
    Tip(
        "resource-in-use",
        "scopelocked",
        "A management lock protects it. Ask whoever set the lock whether this is meant to be changed or "
        "destroyed.",
    ),
    Tip(
        "cloud-wait-timeout",
        "keyvault.baseclient | data plane | retrieving static website | queue properties | share properties",
        "The runner cannot reach the resource's own endpoint. Behind a firewall or a private endpoint it "
        "must be in that network, with the private DNS zone; for storage, data_plane_available = false in "
        "the features block skips these calls.",
    ),
    Tip(
        "network-unreachable",
        "core.windows.net | vault.azure.net",
        "A new or private resource resolves only through its private DNS zone: link that to the runner's "
        "network. Else check the name.",
    ),
    Tip(
        "cloud-value-rejected",
        "the segment at position | id was missing the",
        "Give the whole resource ID, in just the letter case that the message expects.",
    ),
    Remedy(
        "cloud-account-restricted",
        "resourcepurchasevalidationfailed | marketplacepurchaseeligibilityfailed",
        "Accept the image's terms (azurerm_marketplace_agreement), and check that the subscription may buy "
        "from the Marketplace.",
    ),
    Remedy(
        "cloud-value-rejected",
        "blobarchived",
        "An archived blob cannot be changed: set it in the Hot or Cool tier first, and archive it in a "
        "later apply.",
    ),
    Tip(
        "cloud-value-rejected",
        "do not have serviceendpoints",
        "Add that service to the service_endpoints of the subnet, and make this depend on the subnet.",
    ),
    Remedy(
        "provider-bug",
        """
        service returned an error. status=20 | statuscode=201 -- original error
        statuscode=202 -- original error | unexpected status 201 | unexpected status 202
        unexpected status 204 | response 201: 201 | response 202: 202 | response 204: 204
        """,
        "Azure reported success in a way that this provider version takes for a failure: upgrade the "
        "provider. The resource may exist, so look for it before the next run.",
    ),
    Remedy(
        "provider-bug",
        "service returned an error. status=<nil>",
        "The provider lost Azure's answer, which is in the resource group's activity log: often a name "
        "that is taken, or a quota. A newer provider shows it.",
        unless='status=<nil> code="*" message="',
    ),
    Tip(
        "cloud-value-rejected",
        "propertychangenotallowed | cannot be changed | cannot be updated | can not be changed",
        "That setting cannot change in place. Put the old value back, or replace the resource, which "
        "destroys it.",
    ),
    Tip(
        "cloud-value-rejected",
        "missingrequireddelegation | missing * delegation | is not delegated",
        "Give the subnet a delegation block for that service, and a subnet to each service that needs one.",
    ),
    Tip(
        "cloud-value-rejected",
        "category '*' is not supported | categorygroup: * is not supported",
        "That resource has other log categories: read them with azurerm_monitor_diagnostic_categories.",
    ),
    Tip(
        "cloud-value-rejected",
        "hypervisor generation",
        "Choose an image and a VM size of the same generation.",
    ),
    Tip(
        "cloud-value-rejected",
        "diagnostic settings does not support retention",
        "Remove retention_policy: retention is now set on the storage account or workspace.",
    ),
    Tip(
        "credentials-missing",
        "invalidauthenticationtokentenant | aadsts700016 | aadsts90002",
        "The client or the subscription is not in this tenant: check ARM_TENANT_ID and ARM_CLIENT_ID.",
    ),
    Tip(
        "cloud-resource-missing",
        "subscriptionnotfound",
        "Check subscription_id, and that the identity has a role in it. For a new storage account, Azure "
        "also says this until Microsoft.Storage is registered.",
    ),
    Tip(
        "cloud-rate-limited",
        "operation is throttled for subscription",
        "This limit on new App Service plans outlasts retries: use another region, or ask support to lift "
        "it.",
    ),
    Tip(
        "credentials-missing",
        "msi authorizer | managedidentity",
        "No managed identity answers here: turn use_msi off, and use workload identity (use_oidc) or a "
        "client secret.",
    ),
    Remedy(
        "provider-server-mismatch",
        "graphrbac.*statuscode:400 | graphrbac.*statuscode=400",
        "This provider still calls Azure AD Graph, which is retired: upgrade it to a version that uses "
        "Microsoft Graph.",
    ),
    Remedy(
        "network-unreachable",
        "statuscode=0 -- original error: context",
        "No answer came from management.azure.com, so the credentials were never judged: check DNS, the "
        "proxy and egress.",
        within="provider registration status",
    ),
    Tip(
        "cloud-resource-failed",
        "vmextensionprovisioningerror",
        "The extension or its script failed inside the machine: read its log there, under /var/log/azure or "
        "C:/WindowsAzure/Logs, and check that the machine can reach what it downloads.",
    ),
    Tip(
        "cloud-value-rejected",
        "parsing segment | unexpected segment | the segment at position | id was missing the",
        "The ID is of another kind of resource, or its letter case differs: pass the right resource's `id`. "
        "If the ID comes from the state, upgrade the provider.",
    ),
)
