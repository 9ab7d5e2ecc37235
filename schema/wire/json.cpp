#include "schema/wire/json.h"

#include <capnp/dynamic.h>
#include <capnp/serialize.h>
#include <kj/encoding.h>

#include <cstring>

#include "platform/text.h"
#include "schema/wire/mapping.h"
#include "schema/wire/wire.capnp.h"

namespace ferry {
namespace {

using Value = capnp::DynamicValue;

std::string toJson(const Value::Reader& value, Commands commands);

std::string_view bytesOf(const Value::Reader& value) {
  const auto chars = value.as<capnp::Data>().asChars();
  return {chars.begin(), chars.size()};
}

bool isCommand(const capnp::DynamicStruct::Reader& record, std::string_view field) {
  const bool isSpec = record.getSchema() == capnp::Schema::from<wire::JobSpec>();
  return field == "command" || (isSpec && field == "name" && !record.get("named").as<bool>());
}

std::string structToJson(const capnp::DynamicStruct::Reader& record, Commands commands) {
  std::string members;
  for (const auto field : record.getSchema().getFields()) {
    const std::string name = field.getProto().getName().cStr();
    const bool mayBeAbsent =
        field.getType().isStruct() ||
        field.getProto().getDiscriminantValue() != capnp::schema::Field::NO_DISCRIMINANT;
    if (mayBeAbsent && !record.has(field)) continue;
    if (commands == Commands::Hidden && isCommand(record, name)) continue;
    const bool opaque =
        field.getType().isData() && (name == "token" || name == "hash" || name == "request");
    members += (members.empty() ? "" : ",") + jsonString(name) + ':';
    members += opaque ? jsonString(toHex(bytesOf(record.get(field))))
                      : toJson(record.get(field), commands);
  }
  return '{' + members + '}';
}

std::string toJson(const Value::Reader& value, Commands commands) {
  switch (value.getType()) {
    case Value::BOOL:
      return value.as<bool>() ? "true" : "false";
    case Value::INT:
      return std::to_string(value.as<std::int64_t>());
    case Value::UINT:
      return std::to_string(value.as<std::uint64_t>());
    case Value::FLOAT:
      return kj::str(value.as<double>()).cStr();
    case Value::DATA:
      return bytesToJson(bytesOf(value));
    case Value::ENUM: {
      const auto chosen = value.as<capnp::DynamicEnum>();
      return jsonString(
          chosen.getSchema().getEnumerants()[chosen.getRaw()].getProto().getName().cStr());
    }
    case Value::STRUCT:
      return structToJson(value.as<capnp::DynamicStruct>(), commands);
    case Value::LIST: {
      std::string items;
      for (const auto item : value.as<capnp::DynamicList>()) {
        items += (items.empty() ? "" : ",") + toJson(item, commands);
      }
      return '[' + items + ']';
    }
    default:
      return "null";
  }
}

}  // namespace

std::string bytesToJson(std::string_view bytes) {
  if (kj::encodeUtf32(kj::arrayPtr(bytes.data(), bytes.size())).hadErrors) {
    return R"({"hex":)" + jsonString(toHex(bytes)) + '}';
  }
  return jsonString(bytes);
}

std::string codec::rootToJson(std::string_view bytes, capnp::StructSchema schema,
                              Commands commands) {
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  std::memcpy(words.asBytes().begin(), bytes.data(), words.asBytes().size());
  capnp::FlatArrayMessageReader message(words);
  return structToJson(message.getRoot<capnp::DynamicStruct>(schema), commands);
}

}  // namespace ferry
