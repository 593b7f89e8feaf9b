from banditcore._core.handle cimport Handle

cdef forget(Handle handle, double factor)
cdef merge(Handle handle, Handle other, str unknown)
