"""The Argo CD and Flux controllers: close relatives that run Terraform in a Pod of their own."""
