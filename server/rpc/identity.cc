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

#include "core/base/error.h"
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

using Certificate = std::unique_ptr<X509, void (*)(X509*)>;

auto Reader(const std::string& pem) { return Own(BIO_new_mem_buf(pem.c_str(), -1), BIO_free_all); }

std::vector<Certificate> Chain(const std::string& pem) {
  std::vector<Certificate> chain;
  const auto reader = Reader(pem);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr))
    chain.emplace_back(next, X509_free);
  return chain;
}

bool IsPair(const std::string& private_key, const std::vector<Certificate>& chain) {
  // An empty password keeps OpenSSL from asking for one.
  std::string password;
  EVP_PKEY* key =
      PEM_read_bio_PrivateKey(Reader(private_key).get(), nullptr, nullptr, password.data());
  const bool pair =
      key != nullptr && !chain.empty() && X509_check_private_key(chain.front().get(), key) == 1;
  EVP_PKEY_free(key);
  return pair;
}

// One that it is made out to, or nothing.
std::string HostName(const X509* certificate) {
  auto* names = static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr));
  std::string host;
  for (int i = 0; i < sk_GENERAL_NAME_num(names) && host.empty(); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names, i);
    if (name->type == GEN_DNS)
      host = reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.dNSName));
  }
  GENERAL_NAMES_free(names);
  return host.starts_with('*') ? "ksztau" + host.substr(1) : host;
}

}  // namespace

std::string MakeToken(const DataFolder& folder) {
  std::string bytes(kTokenBytes, '\0');
  Check(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), kTokenBytes) == 1);
  std::string token = absl::BytesToHexString(bytes);
  PublishContents(folder.Token(), token + '\n');
  return token;
}

Identity LoadOrMakeIdentity(const DataFolder& folder, const OwnCertificate& own) {
  Identity identity;
  identity.token =
      std::filesystem::exists(folder.Token()) ? ReadFile(folder.Token()) : MakeToken(folder);
  absl::StripAsciiWhitespace(&identity.token);
  Require(identity.token.size() >= kMinTokenLength,
          "the token in {} is too short; delete the file to get a new one",
          folder.Token().string());

  const bool made_here = own.certificate_file.empty();
  if (made_here && !std::filesystem::exists(folder.Certificate())) MakeKeyAndCertificate(folder);
  const std::string file = made_here ? folder.Certificate().string() : own.certificate_file;
  const std::string key_file = made_here ? folder.PrivateKey().string() : own.key_file;
  identity.certificate = ReadFile(file);
  identity.private_key = ReadFile(key_file);
  const std::vector<Certificate> chain = Chain(identity.certificate);
  Require(IsPair(identity.private_key, chain), "{} is damaged, or is not for {}; {}", file,
          key_file,
          made_here ? "delete it to get a new pair"
                    : "both must be PEM, and the key must have no password");
  Require(X509_cmp_current_time(X509_get0_notAfter(chain.front().get())) > 0, "{} has expired",
          file);
  identity.name = HostName(chain.front().get());
  Require(!identity.name.empty(), "{} has no DNS name among its subject alternative names", file);
  // Written anew, since the file may hold the key too.
  if (X509_self_signed(chain.back().get(), 0) == 1) {
    identity.trusted = Pem([&](BIO* out) { return PEM_write_bio_X509(out, chain.back().get()); });
  }
  return identity;
}

}  // namespace ksztau::server
