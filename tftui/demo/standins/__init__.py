"""Stand-ins for the Argo CD and Flux controllers. They drive any `Cluster`, real or in memory."""
