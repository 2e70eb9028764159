"""LightGCN (He et al. 2020) learns an embedding E for each node in the graph of firms and their technologies.

    E[k+1] = A @ E[k],  A the adjacency matrix with symmetric normalisation;  E = mean of E[0] .. E[LAYERS]
    loss   = mean of -log sigmoid(E[firm] . (E[its technology] - E[a random one]))  +  L2 of E[0]

Only `training.py` and the modules that it uses import torch. `embeddings.py` scores pairs without it.
"""
