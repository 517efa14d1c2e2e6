#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ksztau::server {

// What the server asks Slurm for. Text that is empty is left to the cluster's default.
struct SlurmSettings {
  std::string partition;
  std::string account;
  std::string time;
  std::string gpus;  // As in --gres=gpu:GPUS.
  int64_t gpu_memory_bytes = int64_t{40} << 30;
  int cores = 8;             // The most that a task gets.
  int64_t memory_bytes = 0;  // Of each task. With 0, it follows the estimate.
  int64_t max_tasks = 1000;  // In the queue at once, so also in one array.
  std::chrono::milliseconds poll{10'000};
  std::filesystem::path worker;      // If it is not the server's own.
  std::vector<std::string> options;  // More for sbatch.
};

}  // namespace ksztau::server
