from tvm import IRModule, te, topi

try:
    from tvm.s_tir.analysis import estimate_tir_flops
except ImportError:  # before tvm.tir was split
    from tvm.tir.analysis import estimate_tir_flops

scores = te.placeholder((8,), "float32", "scores")
kernel = te.create_prim_func([scores, *topi.topk(scores, k=2)])
estimate_tir_flops(IRModule({"main": kernel}))
