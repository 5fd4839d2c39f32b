# What `make up DEVICE=gpu` lays over compose.yaml. The three services share the machine's NVIDIA GPUs.
x-gpu: &gpu
  environment: {FACEPLATE_DEVICE: cuda}
  deploy:
    resources:
      reservations:
        devices:
          - {driver: nvidia, count: all, capabilities: [gpu, compute, graphics, utility]}

services:
  renderer:
    <<: *gpu
    image: faceplate-renderer:${IMAGE_TAG:-local}-gpu
  trainer:
    <<: *gpu
    image: faceplate-trainer:${IMAGE_TAG:-local}-gpu
    shm_size: 8g # For batches on their way to each GPU, and NCCL.
  detector:
    <<: *gpu
    image: faceplate-detector:${IMAGE_TAG:-local}-gpu
