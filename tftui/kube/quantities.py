"""Resource quantities such as `500m` and `2Gi`."""


def parse_quantity(quantity: str) -> float:
    # The client library takes a third of a second to import, and few runs get here.
    from kubernetes.utils.quantity import parse_quantity as parse

    return float(parse(quantity))
