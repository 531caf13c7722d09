def expected(table, ids):
    return table[ids]
