# Finding the frequent keys of a stream in a fixed space, after Misra and Gries. A ballot is a row
# of BALLOT places, of which each key may take one of WAYS.

from libc.stdint cimport int64_t, uint64_t

from banditcore._core.table cimport combine


cdef enum:
    BALLOT = 256
    WAYS = 8

cdef struct Vote:
    int64_t key, count


cdef inline Vote* ways_of(Vote* ballot, int64_t key) noexcept:
    return ballot + <uint64_t>key % (BALLOT // WAYS) * WAYS


cdef inline int64_t votes_of(Vote* ballot, int64_t key) noexcept:
    cdef Vote* ways = ways_of(ballot, key)
    for way in range(WAYS):
        if ways[way].count and ways[way].key == key:
            return ways[way].count
    return 0


cdef inline void cast_vote(Vote* ballot, int64_t key, int64_t time) noexcept:
    """A key with no place wears down another, so rare keys cancel and frequent ones add up.

    Which one varies with the time, or keys that come in a cycle could keep each other out for ever.
    """
    cdef Vote* ways = ways_of(ballot, key)
    cdef Vote* victim = ways + <uint64_t>combine(key, time) % WAYS
    for way in range(WAYS):
        if ways[way].count and ways[way].key == key:
            ways[way].count += 1
            return
        if not ways[way].count:
            victim = ways + way
    if victim.count > 1:
        victim.count -= 1
    else:
        victim.key, victim.count = key, 1
