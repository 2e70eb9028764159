"""This times LightGCN against torch_geometric's, with the same start, batches, steps and optimiser, and so one loss.

The peer runs with its edge list, as its own example does, and with a sparse matrix normalised once, its fastest way.
Both are on the GPU if there is one. Each ends by copying its result to the host, so all its work is in its time.
"""

import warnings

import numpy as np
import torch
from measuring import apart, grown, report, study, timed, with_peak

from dealgraph.models.lightgcn import training


def graph(firms):
    matrix = grown(firms) if firms else study()
    source, target = (np.unique(ends, return_inverse=True)[1] for ends in matrix.nonzero())
    first, nodes = source.max() + 1, source.max() + target.max() + 2
    return training.TrainingGraph(
        nodes, source, first + target, np.full(len(source), first), np.full(len(source), nodes)
    )


def ours(links, settings):
    return training.train(links, settings)


def geometric(links, settings, sparse=False):
    from torch_geometric.nn import LightGCN

    device = training.best_device()
    with device:
        model = LightGCN(links.nodes, training.DIMENSIONS, training.LAYERS, normalize=not sparse)
    model.embedding.weight.data = training.initial_embeddings(links.nodes, settings, device)
    edges, values = links.normalised(device)
    if sparse:
        warnings.simplefilter("ignore")
        edges = torch.sparse_coo_tensor(edges, values, (links.nodes, links.nodes), is_coalesced=True).to_sparse_csr()
    optimiser = torch.optim.Adam(model.parameters(), lr=settings.rate, fused=True)
    for batch in training.sample_batches(links, settings, device):
        held, other = model(edges, torch.cat([batch[:2], batch[::2]], dim=1)).chunk(2)
        optimiser.zero_grad()
        model.recommendation_loss(held, other, node_id=batch.ravel(), lambda_reg=settings.l2).backward()
        optimiser.step()
    return model.get_embedding(edges).detach().cpu().numpy()


def geometric_sparse(links, settings):
    return geometric(links, settings, sparse=True)


def measure(implementation, firms, steps):
    links = graph(firms)
    implementation(links, training.TrainingSettings(steps=1))
    (seconds, final), peak = with_peak(
        lambda: timed(lambda: implementation(links, training.TrainingSettings(steps=steps)))
    )
    batch = next(training.sample_batches(links, training.TrainingSettings(seed=1), torch.device("cpu")))
    firm, held, other = final[batch.numpy()]
    return seconds, peak, float(np.logaddexp(0, (firm * (other - held)).sum(axis=1)).mean())


if __name__ == "__main__":
    rows = []
    device, all_steps = training.best_device(), training.TrainingSettings().steps
    on_gpu = ((0, all_steps), (32_650, all_steps), (326_500, all_steps))
    for firms, steps in on_gpu if device.type == "cuda" else ((0, all_steps), (32_650, 15)):
        seconds, peak, loss = apart(measure, ours, firms, steps)
        for peer in (geometric, geometric_sparse):
            their_seconds, their_peak, their_loss = apart(measure, peer, firms, steps)
            assert loss <= their_loss * 1.01, (loss, their_loss)
            times = {"ours s": seconds, "peer s": their_seconds, "faster": their_seconds / seconds}
            rest = {"ours loss": loss, "peer loss": their_loss, "ours MB": peak, "peer MB": their_peak}
            rows.append({"firms": str(firms or "study"), "steps": steps, "peer": peer.__name__, **times, **rest})
    report(f"LightGCN training, on {torch.cuda.get_device_name() if device.type == 'cuda' else 'the CPU'}", rows)
