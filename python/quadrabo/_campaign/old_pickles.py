"""The modules that pickles of 79e002e name."""

import importlib
import sys

MOVED = {
    "quadrabo._checks": "quadrabo._util.checks",
    "quadrabo._files": "quadrabo._util.files",
    "quadrabo._extras": "quadrabo._util.extras",
    "quadrabo._build_info": "quadrabo._util.build_info",
    "quadrabo._column": "quadrabo._util.column",
    "quadrabo._kernels": "quadrabo._numerics.kernels",
    "quadrabo._features": "quadrabo._numerics.features",
    "quadrabo._posterior": "quadrabo._numerics.posterior",
    "quadrabo._knobs": "quadrabo._space.knobs",
    "quadrabo._axis": "quadrabo._space.axis",
    "quadrabo._space": "quadrabo._space.space",
    "quadrabo._labels": "quadrabo._space.labels",
    "quadrabo._moves": "quadrabo._space.moves",
    "quadrabo._linear": "quadrabo._space.linear",
    "quadrabo._repair": "quadrabo._space.repair",
    "quadrabo._simplex": "quadrabo._space.simplex",
    "quadrabo._trial": "quadrabo._record.trial",
    "quadrabo._history": "quadrabo._record.history",
    "quadrabo._reports": "quadrabo._record.reports",
    "quadrabo._model_spec": "quadrabo._model.spec",
    "quadrabo._surrogate": "quadrabo._model.surrogate",
    "quadrabo._beliefs": "quadrabo._model.beliefs",
    "quadrabo._summary": "quadrabo._model.summary",
    "quadrabo._step": "quadrabo._propose.step",
    "quadrabo._reach": "quadrabo._propose.reach",
    "quadrabo._opening": "quadrabo._propose.opening",
    "quadrabo._prices": "quadrabo._propose.prices",
    "quadrabo._untried": "quadrabo._propose.untried",
    "quadrabo._tour": "quadrabo._propose.tour",
    "quadrabo._proposer": "quadrabo._propose.proposer",
    "quadrabo._database": "quadrabo._storage.database",
    "quadrabo._description": "quadrabo._storage.encoding",
    "quadrabo._records": "quadrabo._storage.records",
    "quadrabo._store": "quadrabo._storage.store",
    "quadrabo._setup": "quadrabo._campaign.setup",
    "quadrabo._overview": "quadrabo._campaign.overview",
    "quadrabo._results": "quadrabo._campaign.results",
    "quadrabo._optimizer": "quadrabo._campaign.optimizer",
    "quadrabo._run": "quadrabo._campaign.run",
    "quadrabo._workers": "quadrabo._campaign.workers",
    "quadrabo.policies._policy": "quadrabo._propose.policy",
}

for old, new in MOVED.items():
    module = importlib.import_module(new)
    if sys.modules.setdefault(old, module) is not module:  # now the name of a layer
        vars(sys.modules[old])["Space"] = module.Space
