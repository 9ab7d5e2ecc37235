#include "gateway/syntax/submit/credentials.h"

#include <gmock/gmock.h>

#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

using namespace std::string_literals;

bool isCredential(std::string_view entry) {
  const std::string_view name = takeUntil(entry, '=');
  return looksLikeCredential(name, entry);
}

TEST(Credentials, AreToldByNameOrByValue) {
  for (const char* entry : {"HF_TOKEN=x",
                            "PGPASSWORD=x",
                            "AWS_SECRET_ACCESS_KEY=/a1",
                            "AWS_ACCESS_KEY_ID=x",
                            "AWS_SESSION_TOKEN=x",
                            "OPENAI_API_KEY=x",
                            "api_key=x",
                            "GITHUB_TOKEN_2=x",
                            "MYSQL_PWD=x",
                            "DB_PASS=x",
                            "SSHPASS=x",
                            "SLURM_JWT=x",
                            "PGPASSWORD=1234",
                            "AZURE_CLIENT_SECRET=x",
                            "SINGULARITY_DOCKER_PASSWORD=x",
                            "KAGGLE_KEY=0a1b2c3d4e5f6a7b8c",
                            "DATABASE_URL=postgres://ann:hunter2@db/lab",
                            "https_proxy=http://ann:p%40ss@proxy:3128",
                            "OPTS=-v --repo https://ann:x@host/a",
                            "CONNECTION=Server=db;Password=x",
                            "MYSQL_PWD=48151623",
                            "PGPASS=x",
                            "PASS=x",
                            "BW_SESSION=x",
                            "OP_SESSION_my=x",
                            "HTTP_PROXY=bob:hunter2@proxy:3128",
                            "DB=postgres://bob:pa/ss@db/x",
                            "DSN=bob:hunter2@tcp(db)/x",
                            "SLACK_WEBHOOK_URL=https://chat.invalid/T0/B0/x",
                            "JAVA_OPTS=-Dapi.token=x",
                            "HEADER=Authorization: Basic eA==",
                            "CFG={\"password\":\"x\"}",
                            "ARGS=--password x",
                            "X=ghp_0123456789abcdefghij",
                            "PEM=-----BEGIN RSA PRIVATE KEY-----"})
    EXPECT_TRUE(isCredential(entry)) << entry;
}

TEST(Credentials, AreNotSeenInOrdinaryVariables) {
  for (const char* entry : {"MAX_TOKENS=5000",
                            "SORT_KEY=0a1b2c3d4e5f6a7b8c",
                            "SSH_AUTH_SOCK=/tmp/ssh-1/agent.2",
                            "PWD=/home/ann",
                            "OLDPWD=/",
                            "TOKENIZERS_PARALLELISM=false",
                            "EOS_TOKEN=</s>",
                            "HF_TOKEN=",
                            "HF_TOKEN_PATH=/a",
                            "PASSWORD_STORE_DIR=/a",
                            "HF_HUB_DISABLE_IMPLICIT_TOKEN=1",
                            "SSH_ASKPASS=/usr/bin/ask",
                            "XAUTHORITY=/a",
                            "KEYBOARD=us",
                            "LM_LICENSE_FILE=27000@host",
                            "GOOGLE_APPLICATION_CREDENTIALS=/a.json",
                            "NUM_PASS=2",
                            "GPG_KEY=A035C8C19219BA821ECEA86B64E628F8",
                            "MY_KEY=name",
                            "REMOTE=ssh://git@host:22/a",
                            "http_proxy=http://proxy:3128/a@b",
                            "DESKTOP_SESSION=gnome",
                            "IMAGE=debian:12@sha256:0a1b",
                            "IMAGE=debian:slim@sha256:0a1b",
                            "CONTACT=mailto:ann@example.org",
                            "SRC=git@host:lab/a",
                            "MAIL=ann@example.org",
                            "LM_LICENSE_FILE=27000@a:27000@b",
                            "LM_LICENSE_FILE=/a.lic:27000@b",
                            "ARGS=--max-tokens 5 --pad-token x",
                            "KRB5CCNAME=FILE:/tmp/k@LAB",
                            "KRB5CCNAME=FILE:/tmp/k",
                            "SECRETARY=bob",
                            "LS_COLORS=rs=0:di=01;34",
                            "BASH_FUNC_f%%=() { login password=$1; }",
                            "_=/usr/bin/env"})
    EXPECT_FALSE(isCredential(entry)) << entry;
}

TEST(Credentials, LeaveAnEnvironmentOtherwiseAsItWas) {
  const std::string environment = "A=1\0HF_TOKEN=x\0Z=a=b\n\0"s;
  EXPECT_EQ(environmentWithout(environment, credentialsIn(environment)), "A=1\0Z=a=b\n\0"s);
}

TEST(Credentials, AreNamedOnlyByWholeWords) {
  const VariableNames names{"A_TOKEN", "B_TOKEN", "C_TOKEN"};
  EXPECT_EQ(namesUsedIn("${A_TOKEN} MY_B_TOKEN B_TOKENS env['C_TOKEN']", names),
            (VariableNames{"A_TOKEN", "C_TOKEN"}));
}

}  // namespace
}  // namespace ferry::syntax
