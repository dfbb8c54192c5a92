%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
# The headers are small, but still give what Babeltrace needs, the types of events, and losses.
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    $features:
      magic-field-type: false
      uuid-field-type: false
      data-stream-type-id-field-type: uint16
    clock-types:
      cycles:
        frequency: 64000000
        $c-type: uint32_t
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: cycles
        $features:
          packet:
            total-size-field-type: uint16
            content-size-field-type: uint16
            beginning-timestamp-field-type: false
            end-timestamp-field-type: false
            discarded-event-records-counter-snapshot-field-type: uint16
          event-record:
            type-id-field-type: uint8
            timestamp-field-type: byte-packed-uint32
        event-record-types:
          pair:
            payload-field-type:
              class: structure
              members:
                - a: byte-packed-uint32
                - b: byte-packed-uint32
