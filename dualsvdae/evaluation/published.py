"""Mean AUC and AP in Tables 3 and 4 of the paper (doi:10.1002/int.22683), shown beside what is measured."""

GRAPHS = ("cora", "citeseer", "pubmed")
_FIGURES = {  # AUC, AP for each graph in turn
    "OC-SVM (Raw)": (60.94, 57.52, 55.39, 54.82, 54.50, 53.72),
    "OC-SVM (DW)": (66.86, 64.63, 50.17, 51.94, 52.38, 52.37),
    "Deep-SVDD (Attr)": (63.80, 62.20, 67.08, 66.60, 70.80, 71.07),
    "Deep-SVDD (Stru)": (70.23, 69.20, 73.42, 73.69, 71.38, 71.66),
    "GAE": (56.43, 59.13, 52.27, 52.50, 53.79, 53.16),
    "Dominant": (87.19, 78.45, 80.07, 72.32, 65.49, 61.76),
    "OC-GCN": (68.19, 66.76, 75.29, 73.29, 66.65, 68.05),
    "OC-SAGE": (90.99, 89.37, 84.13, 81.52, 74.60, 75.11),
    "Dual-SVDAE, preset paper": (95.09, 95.05, 86.54, 86.20, 91.32, 92.39),
    "wo-OC": (55.94, 53.08, 56.85, 59.51, 54.01, 55.10),
    "wo-AE_s": (50.85, 50.73, 44.56, 46.55, 71.08, 71.19),
    "wo-AE_a": (68.57, 65.31, 61.01, 58.25, 66.47, 68.35),
    "wo-De_a": (93.45, 93.95, 84.18, 84.18, 82.29, 84.08),
    "wo-De_s": (76.16, 73.42, 64.69, 61.40, 65.26, 66.41),
    "wo-De_both": (77.15, 74.01, 65.91, 61.93, 66.87, 66.97),
}


def published(method: str, graph: str, figure: str) -> float | None:
    if method not in _FIGURES:
        return None
    return _FIGURES[method][2 * GRAPHS.index(graph) + ("auc", "ap").index(figure)]
