#include "server/rpc/identity.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

#include "core/io/files.h"
#include "proto/connection.h"

namespace ksztau::server {
namespace {

constexpr size_t kTokenBytes = 32;
constexpr size_t kMinTokenLength = 16;
// Clients pin the certificate, so an expiry would protect nothing and only stop the service.
constexpr int kValidDays = 100 * 365;

void Check(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not make the server's credentials");
}

template <typename T>
std::unique_ptr<T, void (*)(T*)> Own(T* object, void (*free)(T*)) {
  Check(object != nullptr);
  return {object, free};
}

template <typename Write>
std::string Pem(const Write& write) {
  const auto memory = Own(BIO_new(BIO_s_mem()), BIO_free_all);
  Check(write(memory.get()) == 1);
  char* text = nullptr;
  const size_t length = BIO_get_mem_data(memory.get(), &text);
  return {text, length};
}

std::string NewToken() {
  std::string bytes(kTokenBytes, '\0');
  Check(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), kTokenBytes) == 1);
  return absl::BytesToHexString(bytes);
}

void MakeKeyAndCertificate(const DataFolder& folder) {
  const auto key = Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owner = Own(X509_new(), X509_free);
  X509* certificate = owner.get();
  X509_NAME* name = X509_get_subject_name(certificate);
  const std::string alternative_name = fmt::format("DNS:{}", kCertificateName);
  const auto extension =
      Own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative_name.c_str()),
          X509_EXTENSION_free);
  Check(X509_set_version(certificate, X509_VERSION_3) == 1);
  Check(ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1);
  // From yesterday, for clients whose clocks run behind.
  Check(X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr);
  Check(X509_time_adj_ex(X509_getm_notAfter(certificate), kValidDays, 0, nullptr) != nullptr);
  Check(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(kCertificateName), -1, -1,
                                   0) == 1);
  Check(X509_set_issuer_name(certificate, name) == 1);
  Check(X509_set_pubkey(certificate, key.get()) == 1);
  Check(X509_add_ext(certificate, extension.get(), -1) == 1);
  Check(X509_sign(certificate, key.get(), EVP_sha256()) > 0);

  // The certificate comes last, because its presence says that the pair is whole.
  PublishContents(folder.PrivateKey(), Pem([&](BIO* out) {
                    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr,
                                                    nullptr);
                  }));
  PublishContents(folder.Certificate(),
                  Pem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }));
}

bool IsPair(const std::string& private_key, const std::string& certificate) {
  const auto reader = [](const std::string& pem) {
    return Own(BIO_new_mem_buf(pem.c_str(), -1), BIO_free_all);
  };
  // An empty password keeps OpenSSL from asking for one.
  std::string password;
  EVP_PKEY* key =
      PEM_read_bio_PrivateKey(reader(private_key).get(), nullptr, nullptr, password.data());
  X509* parsed = PEM_read_bio_X509(reader(certificate).get(), nullptr, nullptr, password.data());
  const bool pair = key != nullptr && parsed != nullptr && X509_check_private_key(parsed, key) == 1;
  EVP_PKEY_free(key);
  X509_free(parsed);
  return pair;
}

}  // namespace

Identity LoadOrMakeIdentity(const DataFolder& folder) {
  if (!std::filesystem::exists(folder.Token())) PublishContents(folder.Token(), NewToken() + '\n');
  if (!std::filesystem::exists(folder.Certificate())) MakeKeyAndCertificate(folder);
  Identity identity{.token = ReadFile(folder.Token()),
                    .private_key = ReadFile(folder.PrivateKey()),
                    .certificate = ReadFile(folder.Certificate())};
  absl::StripAsciiWhitespace(&identity.token);
  if (identity.token.size() < kMinTokenLength) {
    throw std::runtime_error(fmt::format(
        "the token in {} is too short; delete the file to get a new one", folder.Token().string()));
  }
  if (!IsPair(identity.private_key, identity.certificate)) {
    throw std::runtime_error(
        fmt::format("{} is damaged, or is not for {}; delete it to get a new pair",
                    folder.Certificate().string(), folder.PrivateKey().string()));
  }
  return identity;
}

}  // namespace ksztau::server
