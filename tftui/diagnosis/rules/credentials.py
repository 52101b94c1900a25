"""Who the runner is to a cloud, and what it may do there."""

from tftui.diagnosis.match.cause import Cause, Rule, Weight
from tftui.model.finding import Step

CAUSES = (
    Cause(
        "credentials-expired",
        "Expired credentials",
        "A temporary token or a secret has run out.",
        (
            Step("Renew the token or secret that the runner is given."),
            Step("Reconcile, or wait for the next retry.", "reconcile"),
            Step(
                "If it ran out in mid-run, lengthen the session. Workload identity renews itself, and "
                "avoids this."
            ),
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
                aadsts7000222 | aadsts70043 | aadsts700024 | aadsts50173 | aadsts70008 | aadsts50078
                aadsts50132 | aadsts50133 | aadsts50055 | aadsts500133 | aadsts50089
                invalidauthenticationtokenexpired | expiredauthenticationtoken
                client secret keys * are expired | access token expiry utc time
                not within its valid time range | lifetime validation failed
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
                tokenexpired | expired credentials | expired_token | token is no longer valid
                secret has expired | password has expired | session expired | token * is expired
                key has expired | grant has expired | token was revoked | token has been revoked
                token.expired | expired or revoked | expired api key | expiredaccesskey
                certificate used * has expired
            """),
            Rule(
                "expired",
                Weight.WRAPPER,
                within="token | credential | session | secret | password | api key",
                unless="certificate",
                everyday=True,
            ),
        ),
        same=("platform",),
        needs_evidence=True,
    ),
    Cause(
        "cloud-permission-denied",
        "Permission denied",
        "The cloud knows the caller, and does not let it do this.",
        (
            Step(
                "Allow {permission} for {identity}, or find the policy that denies it. | Allow {permission} "
                "for the run's identity, or find the policy that denies it. | Give the run's credentials "
                "or token the role, scope or permission that this call needs, or find the policy that "
                "denies it."
            ),
            Step(
                "If that is not the identity you expected, check which credentials the runner gets.",
                "details",
            ),
            Step(
                "If it has the permission: a new grant takes minutes to work, so try again. A newer or older "
                "provider may make other calls."
            ),
        ),
        (
            Rule(
                """
                not authorized to perform: {permission} | not authorized to perform | accessdenied
                unauthorizedoperation | explicit deny | is not authorized to | not authorized to use
                does not have permissions to call | accessforbidden | authorizationerror | cannot be assumed
                unauthorizedaccess | no identity-based policy allows | cannot assume iam role
                """,
                platform="AWS",
            ),
            Rule(
                """
                does not have authorization to perform action '{permission}' | authorizationfailed
                authorization_requestdenied | insufficient privileges to complete
                authorizationpermissionmismatch | requestdisallowedbypolicy
                does not have * permission on key vault | forbiddenbyrbac | insufficientaccountpermissions
                denyassignmentauthorization | keybasedauthenticationnotpermitted | authorizationfailure
                caller is not authorized | forbiddenbypolicy | forbiddenbyfirewall
                """,
                platform="Azure",
            ),
            Rule(
                """
                required '{permission}' permission | permission '{permission}' denied | iam_permission_denied
                vpcservicecontrols | prohibited by organization's policy | insufficientpermissions
                access_token_scope_insufficient | does not have {permission} access to *
                caller does not have permission | permission_denied | googleapi: error 403
                code = permissiondenied | insufficient authentication scopes | permission denied on resource
                """,
                platform="Google",
            ),
            Rule(
                """
                access denied | #403 | not have permission | not have access to | not have * permission
                permission * is required | permission * denied | must have admin rights | insufficient scope
                insufficient_scope | access_denied | code = permission | forbidden: forbidden
                insufficient permissions | resource not accessible by | notauthorizedornotfound
                not have authorization | unauthorized to access | not authorised | policy doesn't allow
                policy does not allow | permission check failed | nopermission | <no permission
                insufficientprivilege | required scopes | you need * permission | not have sufficient
                not have enough permission | not have the required | not have the necessary
                constraints/* violated | violates constraint "constraints/ | access control error
                permissiondenied | insufficient rights | insufficient access | missing required permission
                lacks permission | forbidden access | access forbidden | admin access required
                permissions * are not sufficient | missing permission | permission check failed
                missing_scope | missing scope | invalid_scope | must be member of role | must be owner of
                only accessible by admin | without account admin | has valid credentials but
                """,
                Weight.SYMPTOM,
                unless="it is possible that this is due to | validating provider credentials",
                vague=True,
            ),
            Rule(
                """
                not authorized | permission denied | not allowed to | not permitted to
                insufficient permission | insufficient privileges | missing * permission | lacks * permission
                ^forbidden | access is denied | requires the * role | must be an admin | must be an owner
                must be superuser | forbidden: | unauthorized to
                """,
                Weight.WRAPPER,
                unless="open *: permission denied | mkdir | fork/exec | /bin/ | chmod | publickey",
                everyday=True,
            ),
            Rule("error code 7, message", Weight.SYMPTOM, platform="Google"),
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
            Step(
                "Give the runner valid credentials: a Secret in the Pod template's envFrom, a file or "
                "workload identity. If it has some, check their names and values."
            ),
            Step(
                "With workload identity, check the ServiceAccount's annotation and the role's trust policy."
            ),
            Step(
                "If the same credentials worked before, see whether the provider's version moved, and pin it."
            ),
        ),
        (
            Rule(
                """
                no valid credential sources | nocredentialproviders | unable to locate credentials
                failed to get shared config profile | no ec2 imds role found | no valid providers in chain
                invalidclienttokenid | invalidaccesskeyid | authfailure
                security token included in the request is invalid | signaturedoesnotmatch | sharedcredsload
                unrecognizedclientexception | missingauthenticationtoken | invalididentitytoken
                config profile * could not be found | providerconfigurationerror
                static credentials are empty | failed to load shared config
                authorizationheadermalformed * access key | failed to load assume role | incompletesignature
                is configured to use sso but | error in credential_process | processprovider
                credentialrequiresarn | credentialsendpointerror | ec2rolerequesterror | envaccesskeynotfound
                partial credentials | aws account id not previously found | no aws credentials
                access key id * does not exist
                """,
                unless="x509: ",
                platform="AWS",
            ),
            Rule(
                """
                run 'az login' | no valid (unexpired) azure cli | log-in with 'az login'
                authorization token from the azure cli | client id must be configured
                must be configured when authenticating as | run az login | log-in with az login
                could not configure azurecli authorizer | azure cli authorization profile was not found
                "az": executable file not found | defaultazurecredential | aadsts7000215 | aadsts700016
                aadsts70021 | aadsts90002 | aadsts90013 | aadsts7000216 | aadsts7000218 | aadsts50034
                aadsts50126 | aadsts700027 | aadsts50076 | no subscription found | no subscriptions found
                azureclicredential | server failed to authenticate the request | managedidentitycredential
                managedidentityauthorizer | no authorizer could be configured
                is a required provider property | subscription id could not be determined
                invalidauthenticationtoken | could not parse azure cli version
                ensure you have installed azure cli | aadsts900023 | aadsts700213 | aadsts700211
                configure msi authorizer
                """,
                platform="Azure",
            ),
            Rule(
                """
                could not find default credentials | attempted to load application default credentials
                no credentials loaded | gcloud auth application-default login | invalid jwt signature
                invalid_grant | unable to retrieve tokensource | invalid authentication credentials
                missing required authentication credential
                google_application_credentials environment variable: | googleapi: error 401
                service-accounts/default/token" not defined | not currently have an active account
                """,
                platform="Google",
            ),
            Rule(
                """
                no credentials | #401 | validating provider credentials | failed to refresh the token
                adal: refresh request failed | getting authenticated object id | building account:
                waiting for the azure cli | running azure cli: | unauthenticated | not authenticated
                authentication failed | authentication error | authentication required | invalid api key
                invalid api token | invalid access token | invalid_client
                did not find a proper configuration for | parse credentials | parsing credentials
                malformed storage account key | webidentityerr | missing client token | must provide *api_key
                login failed | not logged in | invalid_token | token is required | token must be
                api key is required | missing credentials | credentials not found | credentials are not set
                bad credentials | invalid credentials | no vault token | unable to authenticate
                must provide *api_token | credentials * not provided | could not find credentials
                failed to retrieve credentials | must be set unless validate | missing x-auth-
                invalid request headers (6003) | cannot configure default credentials
                requires authentication | token is invalid | invalid token | incorrect user name or password
                invalid username or password | invalid user name or password
                provided in credentials is neither | denied authentication | invalid_auth
                api_key is required | api_token is required | no valid credentials | no api key | no api token
                no access token | failed to authenticate | could not authenticate | cannot authenticate
                authentication failure | missing authentication | authentication is required
                invalid authentication | unauthorized_client | invalid client secret | incorrect api key
                credentials are invalid | credentials are required | unable to find credentials
                unable to get credentials | failed to get credentials | failed to load credentials
                could not load credentials | error getting credentials | no authentication method
                missing *_token | must set * `token` | *_token must be set | *_token is not set
                *_api_key is not set
                """,
                Weight.SYMPTOM,
            ),
            Rule(
                """
                credentials | access key | api key | api token | access token | authentication | api_key
                api_token | access_key | secret_key | client_secret | auth token | bearer token
                """,
                Weight.WRAPPER,
                within="""
                    missing | not found | not set | must be | invalid | no valid | unable to | could not
                    failed | required | does not exist | cannot | empty | not provided | incorrect
                """,
                everyday=True,
            ),
            Rule(
                """
                unable to build authorizer | error building azurerm client | error building arm config
                could not acquire access token
                """,
                Weight.SYMPTOM,
                platform="Azure",
            ),
            Rule("oauth2/google: | oauth2: cannot fetch token", Weight.SYMPTOM, platform="Google"),
            Rule("failed to refresh cached credentials", Weight.SYMPTOM, platform="AWS"),
            Rule(
                "configuring terraform aws provider",
                Weight.WRAPPER,
                unless="region | endpoint",
                platform="AWS",
            ),
            Rule("""
                one of *api_token* must be specified | one of *api_key* must be specified
                'auth_url' or 'cloud' must be
            """),
            Rule(
                'gce metadata "*" not defined',
                platform="Google",
            ),
        ),
        same=("platform",),
        needs_evidence=True,
    ),
)
