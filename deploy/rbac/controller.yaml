# Optional: a controller's log and health. Bind it with a RoleBinding in the controller's namespace.
#
# That log tells of the objects of every namespace, with their errors. tftui shows one object's lines,
# but the right covers all of them, and the logs of the controller's neighbours.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tftui-controller
rules:
  # Finding the controller, with its version and flags.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  # Following the log of each replica.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Which replica leads.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
