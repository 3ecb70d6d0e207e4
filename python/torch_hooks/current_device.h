// To the pool a default stream means the current context. But PyTorch makes a device's context
// current only when it must, so the thread may have another device's, or none.
#ifndef MILLPOND_TORCH_CURRENT_DEVICE_H
#define MILLPOND_TORCH_CURRENT_DEVICE_H

namespace mp_torch
{

// While it lives, a context of this device is current. Throws if there can be none.
class CurrentDevice
{
public:
    explicit CurrentDevice(int device);
    ~CurrentDevice();
    CurrentDevice(const CurrentDevice &) = delete;
    CurrentDevice &operator=(const CurrentDevice &) = delete;

private:
    bool has_pushed_ = false;
};

} // namespace mp_torch

#endif
