"""Make the starter model: `python benchmarks/strike_starter.py ../shared/data/running`.

The file keeps fitted weights only. The rows on which the compiler measures it are simulated.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from solekit.datasets import read_dataset
from solekit.model_file import StoredModel
from solekit.simulation.running import simulate_runners
from solekit.strike.examples import gather_examples
from solekit.strike.model import STARTER_FILE, compiler_inputs
from solekit.strike.training import train

CREDIT = (
    "Fitted to a virtual insole derived from Fukuchi RK, Fukuchi CA, Duarte M (2017), A public "
    "dataset of running biomechanics and the effects of running speed on lower extremity "
    "kinematics and kinetics, PeerJ 5:e3298; doi 10.6084/m9.figshare.4543435, CC BY 4.0."
)


def main(running: Path) -> None:
    trained = train(replace(read_dataset(running), origin="virtual")).model
    features = trained.about.features
    with TemporaryDirectory() as folder:
        simulate_runners(folder)
        simulated = gather_examples(folder, features=features)
    about = trained.about.model_copy(update={"credit": CREDIT})
    starter = StoredModel(about, trained.regressor, compiler_inputs(simulated.features, features))
    STARTER_FILE.write_bytes(starter.to_bytes())
    print(f"Wrote {STARTER_FILE}, RMSE {about.validation.rmse_deg:.2f} deg on unseen runners")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
