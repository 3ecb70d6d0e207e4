"""Asks the CUDA driver what the process has done so far, without starting it."""

import ctypes
import os


def devices_in_use() -> list[int]:
    """Those whose primary context is active."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return []
    count = ctypes.c_int()
    if driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return []
    return [device for device in range(count.value) if _is_active(driver, device)]


def _is_active(driver: ctypes.CDLL, device: int) -> bool:
    flags, active = ctypes.c_uint(), ctypes.c_int()
    driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
    return active.value != 0
