from tests.support.engine import bench, kind, scene, stage

__all__ = ["bench", "kind", "scene", "stage"]
