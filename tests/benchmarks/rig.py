"""What every benchmark of the whole program is given."""

from contextlib import contextmanager

from tests.benchmarks.programs import K9s, Kubectl, Tftui


class Rig:
    def __init__(self, cluster, folder, report, quick):
        self.cluster = cluster
        self.report = report
        self.quick = quick
        self.rounds = 2 if quick else 5
        kubeconfig = cluster.kubeconfig()
        self.tftui, self.k9s, self.kubectl = (kind(folder, kubeconfig) for kind in (Tftui, K9s, Kubectl))

    @contextmanager
    def loaded(self, program, count, *arguments):
        """A terminal in which the program shows all objects, and has done what follows from that."""
        with program.open(*arguments) as terminal:
            terminal.when(lambda screen: program.has_all(screen, count), f"{count} objects")
            program.settle(terminal)
            terminal.catch_up()
            yield terminal
