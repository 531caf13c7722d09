import casekit
from tvm import relax


def build():
    hidden = casekit.relax_var("hidden", (37, 53), "float32")

    def body(builder):
        first = casekit.relax_var("first", (37, 53))
        second = casekit.relax_var("second", (37, 53))
        helper = casekit.relax_module([first, second], lambda _: relax.op.add(first, second))["main"]
        blend = builder.add_func(helper.without_attr("global_symbol"), "blend")
        return builder.emit(blend(hidden))  # the mistake

    return casekit.relax_module([hidden], body)
