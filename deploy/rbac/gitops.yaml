# Optional: what deploys the objects. Bind it with a RoleBinding in Argo CD's or Flux's namespace.
#
# Applications and HelmReleases can hold Helm values, those of other teams included.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tftui-gitops
rules:
  # Whether GitOps will revert an action.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [list]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get]
  # Sources that several namespaces share.
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, buckets]
    verbs: [get]
  # For `tftui doctor`: whether Argo CD has the health check and the UI extension.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
