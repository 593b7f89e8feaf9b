"""river's `LinUCBDisjoint` on the banditcore core, and any of our policies as one of river's.

Both extend river's `ContextualPolicy`, so this module needs river.
"""

from banditcore.compat.river._linucb import LinUCBDisjoint
from banditcore.compat.river._wrapper import RiverPolicy

__all__ = ["LinUCBDisjoint", "RiverPolicy"]
