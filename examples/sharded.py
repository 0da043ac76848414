"""Shards a batch over two local processes with DTensor, and gets the bits of one process.

python examples/sharded.py
"""

import os
import socket
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh

import batchmm
import batchmm.torch

PROCESSES = 2


def operands() -> tuple[torch.Tensor, torch.Tensor]:
    """A batch of 7, so the shards differ in size."""
    torch.manual_seed(0)
    return torch.randn(7, 48, 1000), torch.randn(7, 1000, 40)


def work(rank: int, folder: Path) -> None:
    dist.init_process_group(
        "gloo", init_method=(folder / "rendezvous").as_uri(), rank=rank, world_size=PROCESSES
    )
    torch.set_num_threads(1)
    batchmm.torch.enable()  # In each process.
    mesh = init_device_mesh("cpu", (PROCESSES,))
    a, b = (distribute_tensor(operand, mesh, [Shard(0)]) for operand in operands())
    c = a @ b
    print(f"process {rank} multiplied {len(c.to_local())} of {len(c)} matrices")
    whole = c.full_tensor()
    if rank == 0:
        torch.save(whole, folder / "result.pt")
    dist.destroy_process_group()


def main() -> None:
    # Both processes are on this machine, so they talk over its loopback interface.
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(work, (Path(folder),), nprocs=PROCESSES)
        sharded = torch.load(Path(folder) / "result.pt")
    same = torch.equal(sharded, batchmm.matmul(*operands()))
    print(f"same bits as one process: {same}")
    raise SystemExit(not same)


if __name__ == "__main__":
    main()
