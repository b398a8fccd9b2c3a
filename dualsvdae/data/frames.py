"""Tables that are already in memory."""

import pandas as pd
import pyarrow as pa

from dualsvdae.data.tables import Table


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    return Table(name, pa.Table.from_pandas(frame, preserve_index=False))
