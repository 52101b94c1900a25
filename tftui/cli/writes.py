"""What writes to one object and to many have in common."""

from tftui.cli.call import Call
from tftui.model.proposal import Patch, Proposal, RemoteCall
from tftui.workbench import Workbench


def check_writable(call: Call, bench: Workbench) -> bool:
    """Refuses in read-only mode. Returns whether the flags ask only to look, which that mode allows."""
    only_looking = call.args.git or call.args.dry_run == "client"
    if not only_looking or bench.source.mode == "bundle":
        bench.writer.require_writable()
    return only_looking


def proposal_document(proposal: Proposal) -> dict[str, object]:
    return {
        "object": proposal.stack.ref._asdict(),
        "requests": list(map(_request_document, proposal.requests)),
        "consequences": proposal.consequences,
        "needs": [{"flag": f"--{need.consent}", "why": need.why} for need in proposal.needs],
        "lock": proposal.lock,
    }


def _request_document(request: Patch | RemoteCall) -> dict[str, object]:
    if isinstance(request, RemoteCall):
        return {"method": "POST", "url": request.url, "body": request.body}
    target = request.target._asdict()
    return {"method": "PATCH", "object": target, "subresource": request.subresource, "body": request.body}
