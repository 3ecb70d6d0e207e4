import gc
import random
import threading

import pytest
import torch

import millpond

MIB = 1 << 20
# About half a second.
LONG_WHILE_CYCLES = 10**9


def new_bytes(count, value=0):
    return torch.full((count,), value, dtype=torch.uint8, device="cuda")


def test_tensors_are_in_the_pool_and_in_the_accounts():
    before = millpond.stats().requested_bytes, torch.cuda.memory_allocated()
    tensor = new_bytes(1000)
    assert millpond.stats().requested_bytes == before[0] + 1000
    assert torch.cuda.memory_allocated() == before[1] + 1024
    assert torch.cuda.memory_reserved() == millpond.stats(0).held_bytes
    del tensor
    assert (millpond.stats().requested_bytes, torch.cuda.memory_allocated()) == before
    assert new_bytes(0).sum().item() == 0


@pytest.mark.parametrize("module", [torch.cuda, torch.accelerator])
def test_peaks_outlast_empty_cache_until_they_are_reset(module):
    torch.cuda.init()
    module.reset_peak_memory_stats()
    allocated, reserved = module.memory_allocated(), module.memory_reserved()
    new_bytes(512 * MIB)
    module.empty_cache()
    assert module.memory_reserved() == reserved
    assert module.max_memory_allocated() == allocated + 512 * MIB
    assert module.max_memory_reserved() >= 512 * MIB
    module.reset_peak_memory_stats()
    assert module.max_memory_allocated() == allocated
    assert module.max_memory_reserved() == reserved
    assert "Allocated memory" in torch.cuda.memory_summary()


def test_a_training_loop_can_catch_running_out():
    millpond.set_limit(millpond.stats().held_bytes + 512 * MIB)
    layer = torch.nn.Linear(1024, 1024, device="cuda")
    batch = 1 << 20
    while True:
        try:
            layer(torch.ones(batch, 1024, device="cuda")).square().sum().backward()
            break
        except torch.OutOfMemoryError as error:
            assert str(error).startswith("CUDA out of memory.")
            assert "limit" in str(error)
            batch //= 2
    assert 1 << 12 <= batch < 1 << 17
    assert layer.weight.grad.isfinite().all()
    assert torch.cuda.memory_stats()["num_ooms"] > 0


def test_the_memory_fraction_is_the_limit():
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(0.25)
    assert millpond.limit() == total // 4
    with pytest.raises(torch.OutOfMemoryError):
        new_bytes(total // 3)
    torch.cuda.set_per_process_memory_fraction(1.0)
    assert millpond.limit() is None


def test_record_stream_keeps_a_tensor_from_its_next_owner():
    side = torch.cuda.Stream()
    tensor, copy = new_bytes(64 * MIB, 1), new_bytes(64 * MIB)
    torch.cuda._sleep(1)
    side.wait_stream(torch.cuda.current_stream())
    tensor.record_stream(side)
    with torch.cuda.stream(side):
        torch.cuda._sleep(LONG_WHILE_CYCLES)
        copy.copy_(tensor)
    del tensor
    next_owners = [new_bytes(64 * MIB, 2) for _ in range(4)]
    assert not side.query()
    torch.cuda.synchronize()
    assert copy.max().item() == 1
    assert all(each.min().item() == 2 for each in next_owners)


def test_a_thread_without_a_context_allocates_and_frees():
    tensors = [new_bytes(MIB, 3)]
    thread = threading.Thread(target=lambda: tensors.append(tensors.pop() + 1))
    thread.start()
    thread.join()
    assert tensors[0].min().item() == 4


def churn(rounds):
    """Overwrites all memory that the pool will give, on several streams, and moves its pages."""
    streams = [torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()]
    live = [None] * 40
    for index in range(rounds):
        with torch.cuda.stream(random.choice(streams)):
            live[random.randrange(len(live))] = new_bytes(int(2 ** random.uniform(4, 27)), 255)
        if index % 1000 == 999:
            torch.cuda.empty_cache()
    torch.cuda.synchronize()
    return [each for each in live if each is not None]


def small_network():
    torch.manual_seed(0)
    layers = [each for _ in range(4) for each in (torch.nn.Linear(512, 512), torch.nn.Tanh())]
    return torch.nn.Sequential(*layers).cuda()


def test_a_graph_replays_after_heavy_churn():
    model = small_network()
    batch = torch.randn(2048, 512, device="cuda")

    def gradient():
        return torch.autograd.grad(model(batch).square().sum(), model[0].weight)[0]

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        gradient()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = gradient()
    for _ in range(3):
        neighbours = churn(4000)
        batch.normal_()
        graph.replay()
        assert torch.equal(output, gradient())
        assert all(each.min().item() == 255 for each in neighbours)

    del neighbours
    millpond.trim()
    pending_bytes = millpond.stats().pending_bytes
    assert pending_bytes > 0
    del graph, output
    gc.collect()
    # The driver reports the end of a graph in its own time.
    assert any(millpond.trim() or millpond.stats().pending_bytes == 0 for _ in range(100000))


def test_graphed_callables_train_as_eager_ones_do():
    eager, graphed = small_network(), small_network()
    batch = torch.randn(256, 512, device="cuda")
    graphed = torch.cuda.make_graphed_callables(graphed, (batch.clone(),))
    for model in eager, graphed:
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(3):
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            churn(200)
    torch.testing.assert_close(eager[0].weight, graphed[0].weight)


def test_installing_too_late_is_an_error(run_alone):
    run_alone("""
        import torch
        torch.zeros(1, device="cuda")
        with pytest.raises(millpond.TooLateError, match="before the first use"):
            millpond.torch.install()
        assert torch.ones(3, device="cuda").sum().item() == 3
    """)


def test_torchrun_trains_with_nccl(run_alone):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=1", "--master-addr=127.0.0.1"]
    script = """
        import torch
        millpond.torch.install()
        torch.distributed.init_process_group("nccl", device_id=torch.device("cuda", 0))
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4096, 1).cuda())
        for _ in range(3):
            model(torch.ones(8, 4096, device="cuda")).sum().backward()
        gathered = torch.empty(1, 4096, device="cuda")
        torch.distributed.all_gather_into_tensor(gathered, model.module.weight.grad)
        torch.distributed.all_reduce(gathered, async_op=True).wait()
        print(gathered.unique().tolist(), millpond.stats().live_blocks > 0)
        torch.distributed.destroy_process_group()
    """
    assert "[24.0] True" in run_alone(script, launcher=launcher)
