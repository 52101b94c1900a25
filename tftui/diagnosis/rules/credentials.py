"""Who the runner is to a cloud, and what it may do there."""

from tftui.diagnosis.cause import Cause, Rule, Weight
from tftui.model.finding import Step

CAUSES = (
    Cause(
        "credentials-expired",
        "Expired credentials",
        "A temporary token or a secret has run out.",
        (
            Step("Renew {credentials} that the runner is given."),
            Step("Reconcile, or wait for the next retry.", "reconcile"),
            Step("Workload identity renews itself, and avoids this."),
        ),
        (
            Rule(
                """
                expiredtoken | security token included in the request is expired | provided token has expired
                requestexpired | request has expired | signature expired | sso session has expired
                sso session * expired | refresh cached sso token failed | ssoproviderinvalidtoken
                session token not found or invalid | tokenrefreshrequired | cached sso token is expired
                invalidgrantexception
                """,
                platform="AWS",
            ),
            Rule(
                """
                aadsts7000222 | aadsts700082 | aadsts70043 | aadsts700024 | aadsts50173 | aadsts70008
                aadsts50078 | expiredauthenticationtoken | client secret keys * are expired
                access token expiry utc time | not within its valid time range | lifetime validation failed
                signature not valid in the specified time
                """,
                platform="Azure",
            ),
            Rule(
                """
                invalid_rapt | reauth related error | token has been expired or revoked | access_token_expired
                reauthentication is needed | reauthentication failed | is stale to sign-in
                """,
                platform="Google",
            ),
            Rule(
                "invalid_grant",
                unless="jwt signature | account not found | audience | invalid email",
                platform="Google",
            ),
            Rule("""
                token has expired | token is expired | token is already expired | token already expired
                jwt expired | expired security token | token expired | expired token
                credentials have expired | credentials * expired | session has expired | token * has expired
                tokenexpired | key has expired
            """),
            Rule(
                "expired",
                Weight.WRAPPER,
                within="token | credential | session | secret | password | api key",
                unless="certificate",
            ),
        ),
        same=("platform",),
    ),
    Cause(
        "cloud-permission-denied",
        "Permission denied",
        "The cloud knows the caller, and does not let it do this.",
        (
            Step("Allow {permission} for {identity}, or find the policy that denies it."),
            Step(
                "If that is not the identity you expected, check which credentials the runner gets.",
                "details",
            ),
        ),
        (
            Rule(
                """
                not authorized to perform: {permission} | not authorized to perform | accessdenied
                unauthorizedoperation | explicit deny | authorizationerror | cannot be assumed
                unauthorizedaccess | no identity-based policy allows | cannot assume iam role
                """,
                platform="AWS",
            ),
            Rule(
                """
                does not have authorization to perform action '{permission}' | authorizationfailed
                authorization_requestdenied | insufficient privileges to complete
                authorizationpermissionmismatch | requestdisallowedbypolicy
                does not have * permission on key vault | forbiddenbyrbac | authorizationfailure
                caller is not authorized | forbiddenbypolicy | forbiddenbyfirewall
                """,
                platform="Azure",
            ),
            Rule(
                """
                required '{permission}' permission | permission '{permission}' denied | iam_permission_denied
                does not have {permission} access to | caller does not have permission | permission_denied
                googleapi: error 403 | code = permissiondenied | insufficient authentication scopes
                permission denied on resource | not have permission
                """,
                platform="Google",
            ),
            Rule(
                """
                access denied | 403 forbidden | status code: 403 | statuscode: 403 | statuscode=403
                status 403 | response 403 | error 403 | code: 403 | forbidden: forbidden
                insufficient permissions | resource not accessible by | 403 (forbidden)
                notauthorizedornotfound | status code 403
                """,
                Weight.SYMPTOM,
            ),
            Rule(
                """
                not authorized | not permitted to | insufficient permission | insufficient privileges
                missing * permission | lacks * permission | ^forbidden | access is denied | ^403 | http 403
                status=403
                """,
                Weight.WRAPPER,
            ),
        ),
        details="user: {identity} is not | the client '{identity}' | {identity} does not have *.* access",
        same=("permission",),
        brief="{permission} denied",
    ),
    Cause(
        "credentials-missing",
        "No usable credentials",
        "The provider finds no credentials, or ones that the cloud does not know. A runner starts with none.",
        (
            Step("Give the runner {credentials}: envFrom, a file or workload identity."),
            Step(
                "With workload identity, check the ServiceAccount's annotation and the role's trust policy."
            ),
        ),
        (
            Rule(
                """
                no valid credential sources | nocredentialproviders | unable to locate credentials
                failed to get shared config profile | no ec2 imds role found | no valid providers in chain
                failed to refresh cached credentials | invalidclienttokenid | invalidaccesskeyid | authfailure
                security token included in the request is invalid | signaturedoesnotmatch | sharedcredsload
                unrecognizedclientexception | missingauthenticationtoken | invalididentitytoken
                config profile * could not be found | providerconfigurationerror
                static credentials are empty | failed to load shared config
                authorizationheadermalformed * access key | failed to load assume role | incompletesignature
                """,
                platform="AWS",
            ),
            Rule(
                """
                run 'az login' | no valid (unexpired) azure cli | log-in with 'az login'
                authorization token from the azure cli | client id must be configured
                must be configured when authenticating as | run az login | unable to build authorizer
                could not configure azurecli authorizer | error building azurerm client
                error building arm config | azure cli authorization profile was not found
                "az": executable file not found | defaultazurecredential | aadsts7000215 | aadsts700016
                aadsts70021 | aadsts90002 | server failed to authenticate the request
                managedidentitycredential | managedidentityauthorizer | no authorizer could be configured
                subscription_id` is a required provider property | subscription id could not be determined
                could not acquire access token | invalidauthenticationtoken
                could not parse azure cli version
                """,
                platform="Azure",
            ),
            Rule(
                """
                could not find default credentials | attempted to load application default credentials
                no credentials loaded | gcloud auth application-default login | invalid jwt signature
                invalid_grant | oauth2/google: | unable to retrieve tokensource
                invalid authentication credentials | missing required authentication credential
                google_application_credentials environment variable: | googleapi: error 401
                oauth2: cannot fetch token
                """,
                platform="Google",
            ),
            Rule(
                """
                no credentials | missing credentials | credentials not found | credentials are not set
                bad credentials | invalid credentials | no vault token | unable to authenticate
                must provide * api_token | credentials * not provided | could not find credentials
                failed to retrieve credentials | 401 unauthorized | status code: 401 | statuscode=401
                statuscode: 401 | error validating provider credentials
                """,
                Weight.SYMPTOM,
            ),
            Rule(
                "credentials | access key | api key | api token | access token | authentication",
                Weight.WRAPPER,
                within="""
                    missing | not found | not set | must be | invalid | no valid | unable to | could not
                    failed | required
                """,
            ),
        ),
        same=("platform",),
    ),
)
