#include "server/rpc/status.h"

#include <SQLiteCpp/Exception.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include "core/base/error.h"
#include "server/shared/errors.h"

namespace ksztau::server {

namespace {

bool IsFullDisk(const std::exception& error) {
  if (const auto* system = dynamic_cast<const std::system_error*>(&error)) {
    return system->code().value() == ENOSPC || system->code().value() == EDQUOT;
  }
  const auto* database = dynamic_cast<const SQLite::Exception*>(&error);
  return database != nullptr && database->getErrorCode() == SQLITE_FULL;
}

}  // namespace

grpc::Status Guarded(const std::function<void()>& handler) {
  // The message travels in a header, and clients drop large ones.
  const auto status = [](grpc::StatusCode code, const std::exception& error) {
    const std::string_view message = error.what();
    return grpc::Status(code, fmt::format("{:.600}", message.substr(0, message.find('\n'))));
  };
  try {
    handler();
    return grpc::Status::OK;
  } catch (const InvalidInput& error) {
    return status(grpc::StatusCode::INVALID_ARGUMENT, error);
  } catch (const NotFound& error) {
    return status(grpc::StatusCode::NOT_FOUND, error);
  } catch (const AlreadyExists& error) {
    return status(grpc::StatusCode::ALREADY_EXISTS, error);
  } catch (const WrongState& error) {
    return status(grpc::StatusCode::FAILED_PRECONDITION, error);
  } catch (const Exhausted& error) {
    return status(grpc::StatusCode::RESOURCE_EXHAUSTED, error);
  } catch (const Abandoned& error) {
    return status(grpc::StatusCode::CANCELLED, error);
  } catch (const std::exception& error) {
    spdlog::error("a request failed: {}", error.what());
    if (IsFullDisk(error))
      return {grpc::StatusCode::RESOURCE_EXHAUSTED, "the server's disk is full"};
    return status(grpc::StatusCode::INTERNAL, error);
  }
}

}  // namespace ksztau::server
